"""Search over wav2vec2's scores, beside pyctcdecode. Needs: pip install pyctcdecode kenlm numpy.

ctc.py [SECTION...]; the sections are accuracy and speed.
"""

import random
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import DUNNOCK, compile_c, cpu_seconds, data, fastest, print_table, run
from numpy.typing import NDArray
from pyctcdecode.decoder import build_ctcdecoder

LM = Path("/usr/share/pocketsphinx/model/en-us/en-us.lm.bin")
SETS = ["ctc", "ctc-other"]


def corpus(name: str) -> tuple[list[Path], list[str]]:
    rows = [line.split("\t") for line in data(f"speech/{name}/transcripts.tsv").read_text().splitlines()]
    return [data(f"speech/{name}") / row[0] for row in rows], [row[1] for row in rows]


def wer(folder: Path, name: str, heard: str) -> str:
    (folder / "heard").write_text(heard)
    return run([DUNNOCK, "eval", "wer", data(f"speech/{name}/transcripts.tsv"), folder / "heard"]).stdout.strip()


def pack(model: Path, *options: object) -> Path:
    run([DUNNOCK, "asr", "import", "-o", model, "--tokens", data("speech/ctc/tokens.txt"), *options])
    return model


def hot_words(folder: Path) -> Path:
    """200 words of six letters or more: the 100 rarest in the transcripts, and 100 others from the dictionary."""
    said = {word for name in SETS for text in corpus(name)[1] for word in text.split() if len(word) > 5}
    (folder / "said").write_text("".join(f"{word}\n" for word in sorted(said)))
    scores = map(float, run([DUNNOCK, "lm", "score", folder / "lm.dnk", folder / "said"]).stdout.split())
    rarest = [word for _, word in sorted(zip(scores, sorted(said), strict=True))[:100]]
    entries = [line.split()[0] for line in LM.with_name("cmudict-en-us.dict").read_text().splitlines()]
    others = random.Random(1).sample([word for word in entries if word.isalpha() and len(word) > 5], 100)
    (folder / "hot.txt").write_text("\n".join(rarest + others))
    return folder / "hot.txt"


def accuracy(folder: Path) -> None:
    model = folder / "lm.dnk"
    settings: dict[str, list[object]] = {
        "greedy": [pack(folder / "plain.dnk")],
        "Dunnock": [model],
        "Dunnock, fixed point": [model, "--scoring", "fixed"],
        "Dunnock, 200 hot words": [model, "--hot-words", hot_words(folder)],
    }

    def rate(options: Sequence[object], name: str) -> str:
        return wer(folder, name, run([DUNNOCK, "asr", "transcribe", *options, *corpus(name)[0]]).stdout)

    print_table(["WER", *SETS], [[label, *(rate(way, name) for name in SETS)] for label, way in settings.items()])


def decode_all(decoder: Any, matrices: Sequence[NDArray[np.float32]]) -> str:
    return "".join(decoder.decode(matrix) + "\n" for matrix in matrices)


def speed(folder: Path) -> None:
    """Neither side's time includes loading, except the command line's, which reads each file twenty times."""
    model, program, hot = folder / "lm.dnk", compile_c("benches/peers/ctc_frames.c", folder), hot_words(folder)
    run([DUNNOCK, "lm", "import", LM, "--exact", "-o", folder / "exact.dnk"])
    run([DUNNOCK, "lm", "export", folder / "exact.dnk", "-o", folder / "lm.arpa"])
    labels = data("speech/ctc/tokens.txt").read_text().lower().split()
    decoder, rows = build_ctcdecoder(labels, str(folder / "lm.arpa")), []
    (folder / "none.txt").write_text("")
    for name in SETS:
        files = corpus(name)[0]
        matrices, raw = [np.load(file).astype(np.float32) for file in files], [folder / file.stem for file in files]
        for matrix, path in zip(matrices, raw, strict=True):
            matrix.tofile(path)
        frames, peer = sum(map(len, matrices)), cpu_seconds(partial(decode_all, decoder, matrices))
        plain, fixed, workspace = map(float, run([program, model, folder / "none.txt", *raw]).stdout.split())
        heated = float(run([program, model, hot, *raw]).stdout.split()[0])
        command = fastest([DUNNOCK, "asr", "transcribe", model, *files * 20, "--threads", "1"]).cpu_seconds / 20
        speeds = [f"{frames / seconds:,.0f} ({peer / seconds:.0f}x)" for seconds in [plain, fixed, command]]
        theirs = [wer(folder, name, decode_all(decoder, matrices)), f"{frames / peer:,.0f}"]
        rows.append([name, *theirs, *speeds, f"{100 * (heated / plain - 1):+.0f}%", int(workspace)])
    heading = ["", "pyctcdecode: WER", "frames/s", "C: frames/s", "fixed point", "command line"]
    print_table([*heading, "time with 200 hot words", "workspace"], rows)


SECTIONS = {part.__name__: part for part in [accuracy, speed]}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pack(Path(scratch, "lm.dnk"), "--lm", LM)
        for section in sys.argv[1:] or SECTIONS:
            SECTIONS[section](Path(scratch))
