"""Decoding beside Moses2: translate.py [decode] [quality] [whole]. MOSES2 names the peer's binary."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

from common import DUNNOCK, Command, compile_c, data, fastest, print_table, run

SYSTEM = data("translation/moses-de-en")
INPUT = SYSTEM / "input.de"
# Mean model score and words a second at each pop limit, recorded on an AMD EPYC (Zen 5).
RECORDED = {10: (-41.989, 55_000.0), 100: (-41.916, 13_200.0)}


def words_per_second(command: Command, text: Path, cwd: Path | None = None, repeats: int = 3) -> float:
    """Leaves out the time that the program takes with no input."""
    seconds = fastest(command, text, cwd, repeats).cpu_seconds - fastest(command, None, cwd, repeats).cpu_seconds
    return len(text.read_text().split()) / seconds


def mean_score(nbest: str) -> float:
    totals = [float(line.rsplit("|||", 1)[1]) for line in nbest.splitlines()]
    return sum(totals) / len(totals)


def moses(pop_limit: int, folder: Path) -> tuple[float, float]:
    if "MOSES2" not in os.environ:
        print(f"MOSES2 is not set: pop limit {pop_limit} is a recorded figure", file=sys.stderr)
        return RECORDED[pop_limit]
    command: Command = [os.environ["MOSES2"], "-f", "moses.ini", "-threads", 1, "-cube-pruning-pop-limit", pop_limit]
    run([*command, "-n-best-list", folder / "nbest", 1], INPUT, SYSTEM)
    return mean_score((folder / "nbest").read_text()), words_per_second(command, repeated(folder, 2), SYSTEM, 2)


def repeated(folder: Path, times: int, separator: str = "\n") -> Path:
    path = folder / "input"
    path.write_text(separator.join(INPUT.read_text().splitlines() * times) + "\n")
    return path


def decode(folder: Path) -> None:
    peers = {pop_limit: moses(pop_limit, folder) for pop_limit in RECORDED}
    rows = [
        [f"Moses2, pop limit {limit}", f"{score:.4f}", f"{speed:,.0f}", ""] for limit, (score, speed) in peers.items()
    ]
    cases: list[tuple[str, Command, int]] = [
        ("default", [], 100),
        ("fixed point", ["--scoring", "fixed"], 100),
        ("AVX2", ["--simd", "avx2"], 100),
        ("--beam 4", ["--beam", 4], 10),
    ]
    translate: Command = [DUNNOCK, "mt", "translate", "--threads", 1]
    for name, options, pop_limit in cases:
        score = mean_score(run([*translate, folder / "exact.dnk", "--nbest", 1, *options], INPUT).stdout)
        speed = words_per_second([*translate, folder / "default.dnk", *options], repeated(folder, 4))
        rows.append([name, f"{score:.4f}", f"{speed:,.0f}", f"{speed / peers[pop_limit][1]:.1f} x pop {pop_limit}"])
    others: list[tuple[str, Command, str]] = [
        ("examples/translate.c", [compile_c("examples/translate.c", folder)], "\n"),
        ("48,000 words on one line", translate, " "),
    ]
    for name, command, separator in others:
        speed = words_per_second([*command, folder / "default.dnk"], repeated(folder, 4, separator))
        rows.append([name, "", f"{speed:,.0f}", f"{speed / peers[100][1]:.1f} x pop 100"])
    print_table(["", "mean model score", "words/s", "ratio"], rows)


def quality(folder: Path) -> None:
    rows = []
    for model, scoring in [("exact", "f32"), ("default", "f32"), ("default", "fixed")]:
        path = folder / f"{model}.dnk"
        (folder / "output").write_text(run([DUNNOCK, "mt", "translate", path, INPUT, "--scoring", scoring]).stdout)
        bleu = run([DUNNOCK, "eval", "bleu", "--tokenized", SYSTEM / "reference.en", folder / "output"]).stdout.strip()
        facts = json.loads(run([DUNNOCK, "info", path, "--json"]).stdout)["translator"]
        rows.append([f"{model}, {scoring}", bleu, facts["bytes_per_pair"], f"{facts['workspace_bytes']:,}"])
    print_table(["model", "BLEU", "bytes a phrase pair", "workspace, bytes"], rows)
    times = run([compile_c("benches/peers/open_translator.c", folder), folder / "default.dnk"]).stdout.split()
    print_table(["opening, microseconds", "with the checksum"], [times])


def keep_values(source: Path, target: Path, kept: list[int]) -> None:
    with source.open() as lines, target.open("w") as file:
        for line in lines:
            first, second, values = line.split(" ||| ")[:3]
            all_values = values.split()
            print(first, second, " ".join(all_values[index] for index in kept), sep=" ||| ", file=file)


def whole(folder: Path) -> None:
    """All pairs of the same corpus, with Moses's four scores and six of reordering, under the same weights."""
    corpus = [data(f"translation/multi30k/train.tok.{language}.gz") for language in ["de", "en"]]
    trained = folder / "trained"
    options = ["--tokenized", "--tuner", "none", "--classes", 0, "--moses", trained]
    run([DUNNOCK, "mt", "train", *corpus, *options, "-o", folder / "unused.dnk"])
    keep_values(trained / "phrase-table", trained / "phrases", [0, 2, 1, 3])
    keep_values(trained / "reordering-table", trained / "reordering", [0, 1, 2, 4, 5, 6])
    names = iter(["phrases", "reordering", "lm.arpa"])
    (trained / "whole.ini").write_text(
        re.sub(r"path=\S+", lambda _: f"path={next(names)}", (SYSTEM / "moses.ini").read_text())
    )
    rows, path = [], folder / "whole.dnk"
    for exact in [["--exact"], []]:
        run([DUNNOCK, "mt", "import", trained / "whole.ini", "-o", path, *exact])
        (folder / "output").write_text(run([DUNNOCK, "mt", "translate", path, INPUT]).stdout)
        bleu = run([DUNNOCK, "eval", "bleu", "--tokenized", SYSTEM / "reference.en", folder / "output"]).stdout.strip()
        facts = json.loads(run([DUNNOCK, "info", path, "--json"]).stdout)["translator"]
        rows.append(["".join(exact) or "default", f"{facts['phrase_pairs']:,}", bleu, facts["bytes_per_pair"]])
    print_table(["a whole table", "pairs", "BLEU", "bytes a phrase pair"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run([DUNNOCK, "mt", "import", SYSTEM / "moses.ini", "-o", folder / "default.dnk"])
        run([DUNNOCK, "mt", "import", SYSTEM / "moses.ini", "-o", folder / "exact.dnk", "--exact"])
        for section in sys.argv[1:] or ["decode", "quality", "whole"]:
            {"decode": decode, "quality": quality, "whole": whole}[section](folder)


if __name__ == "__main__":
    main()
