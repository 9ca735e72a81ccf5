"""Training and adapting acoustic models.

acoustic.py [SECTION...]; the sections are an4 and adapt.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from common import DUNNOCK, data, print_table, run

EN_US = Path("/usr/share/pocketsphinx/model/en-us/en-us")

Row = tuple[Path, str]


def corpus(name: str) -> list[Row]:
    rows = [line.split("\t") for line in data(f"speech/{name}/transcripts.tsv").read_text().splitlines()]
    return [(data(f"speech/{name}") / file, text) for file, text in rows]


def listing(path: Path, rows: Sequence[Row]) -> Path:
    path.write_text("".join(f"{file}\t{text}\n" for file, text in rows))
    return path


def wer(model: Path, rows: Sequence[Row], *options: str) -> str:
    heard = model.with_name("heard")
    heard.write_text(run([DUNNOCK, "asr", "transcribe", model, *(row[0] for row in rows), *options]).stdout)
    return run([DUNNOCK, "eval", "wer", listing(model.with_name("said"), rows), heard]).stdout.strip()


def an4(folder: Path) -> None:
    source, model, test, rows = data("speech/an4"), folder / "an4.dnk", corpus("an4/test"), []
    for name, words in {"an4.dic": ["--dict", source / "an4.dic"], "spelling": []}.items():
        command = [DUNNOCK, "asr", "train", source / "train/transcripts.tsv", "-o", model, "--lm", source / "an4.lm"]
        done = run([*command, *words, "--threads", "1"])
        costs = [f"{done.cpu_seconds:.0f}", f"{done.peak_mib:.0f}", model.stat().st_size]
        rows.append([name, wer(model, test), wer(model, test, "--stream"), *costs])
    print_table(["pronunciations", "WER", "with --stream", "CPU s", "peak MiB", "bytes"], rows)


def adapt(folder: Path) -> None:
    """Takes 0 to 4 of each digit are for adapting, and takes 5 to 24 for testing."""
    source, rows, everyone = data("speech/digits"), [], corpus("digits/train") + corpus("digits/test")
    parts = ["--acoustic", EN_US, "--dict", source / "digit.dict", "--grammar", source / "digit.gram"]
    plain, adapted = folder / "plain.dnk", folder / "adapted.dnk"
    run([DUNNOCK, "asr", "import", "-o", plain, *parts])
    for speaker in dict.fromkeys(file.stem.split("_")[1] for file, _ in everyone):
        own = [(int(row[0].stem.split("_")[2]), row) for row in everyone if f"_{speaker}_" in row[0].stem]
        first, rest = [row for take, row in own if take < 5], [row for take, row in own if take >= 5]
        done = run([DUNNOCK, "asr", "adapt", listing(folder / "first.tsv", first), "-o", adapted, *parts])
        rates = [wer(plain, rest), wer(adapted, rest), wer(adapted, rest, "--stream")]
        rows.append([speaker, *rates, f"{done.cpu_seconds:.1f}"])
    print_table(["speaker", "WER before", "after", "with --stream", "CPU s"], rows)


SECTIONS = {part.__name__: part for part in [an4, adapt]}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[section](Path(scratch))
