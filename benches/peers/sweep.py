"""Every command on a tiny input, a usual one and one ten times as large, on data that no default was tuned on.

sweep.py [WORD...] runs the commands that hold one of the words, and those that they need.
"""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from common import DUNNOCK, ROOT, Run, data, print_table, run

EN_US = Path("/usr/share/pocketsphinx/model/en-us")
SPHINX = f"--acoustic {EN_US}/en-us --dict {EN_US}/cmudict-en-us.dict"
# Shares of the large inputs.
SIZES = {"tiny": 0.001, "usual": 0.1, "large": 1.0}
# Each makes the files that later ones read. What follows `>` takes its output.
COMMANDS = [
    "lm train long.en -o lm.dnk",
    "lm train long.en --max-size 1MB --predict -o small-lm.dnk",
    "lm export lm.dnk -o lm.arpa",
    "lm import lm.arpa -o imported.dnk",
    "lm interpolate lm.dnk small-lm.dnk --dev test.en -o mixed.dnk",
    "lm import small-lm.dnk --fast -o fast-lm.dnk",
    "lm score lm.dnk long.en",
    "lm predict small-lm.dnk long.en",
    "info lm.dnk",
    "mt align train.fr train.en > links",
    "mt align few.fr few.en --model 4",
    "mt pair train.fr train.en",
    "eval aer links links",
    "mt train train.fr train.en --tuner none --moses moses -o mt.dnk",
    "mt train train.fr train.en --max-size 1MB -o tuned.dnk",
    "mt train few.fr few.en --tuner none --hierarchical -o gaps.dnk",
    "mt import moses/moses.ini -o moses.dnk",
    "mt translate mt.dnk test.fr > output",
    "mt translate gaps.dnk test.fr > other",
    "mt translate mt.dnk dev.fr --nbest 10 > lists",
    "mt rescore mt.dnk dev.fr lists --tune dev.en --corpus few.fr few.en -o rescoring.dnk",
    "mt rescore rescoring.dnk dev.fr lists",
    "mt combine output other test.en --lm lm.dnk",
    "eval meteor test.en output",
    "eval bleu test.en output",
    "eval chrf test.en output",
    "eval ter test.en output",
    "eval wer test.en output",
    "hmm train trees --trees -o tagger.dnk",
    "hmm decode tagger.dnk long.en",
    "hmm train test.en --states 16 --iterations 10 --tolerance 0 -o states.dnk",
    "grammar train trees --cycles 0 -o plain.dnk",
    "grammar train trees --cycles 3 --grammars 1 -o latent.dnk",
    "grammar parse plain.dnk short.en > parsed",
    "grammar parse latent.dnk short.en",
    "eval brackets trees trees",
    f"asr import {SPHINX} --lm lm.arpa -o asr.dnk",
    f"asr import {SPHINX} --grammar {ROOT}/examples/grammars/robot.gram -o commands.dnk",
    "asr transcribe asr.dnk speech.raw > heard",
    "asr align asr.dnk speech.raw heard",
    "asr transcribe commands.dnk speech.raw --stream",
    "asr train recordings.tsv -o trained.dnk",
    f"asr adapt recordings.tsv {SPHINX} --grammar {ROOT}/examples/grammars/robot.gram -o adapted.dnk",
    "asr import --tokens tokens.txt --lm lm.arpa -o ctc.dnk",
    "asr transcribe ctc.dnk scores.npy",
    "mt learn-spelling words.dict --dictionary -o spelling.dnk",
    "mt transliterate spelling.dnk test.en",
    "bundle asr.dnk mt.dnk -o both.dnk",
    "asr interpret both.dnk speech.raw",
]


def lines(relative: str) -> list[str]:
    return gzip.decompress(data(relative).read_bytes()).decode().splitlines(keepends=True)


def fill(folder: Path, share: float) -> None:
    english, french = lines("translation/hansards/train.en.gz"), lines("translation/hansards/train.fr.gz")
    texts = {
        "long.en": english,
        "train.en": english[:20_000],
        "train.fr": french[:20_000],
        "few.en": english[:5_000],
        "few.fr": french[:5_000],
        "test.en": english[-3_000:],
        "test.fr": french[-3_000:],
        "short.en": [line for line in english if len(line.split()) <= 25][-1_000:],
        "words.dict": (EN_US / "cmudict-en-us.dict").read_text().splitlines(keepends=True)[::2],
        "trees": lines("parsing/gum/train.ptb.gz"),
    }
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_text("".join(text[: max(20, round(len(text) * share))]))
    for side, text in {"en": english, "fr": french}.items():
        (folder / f"dev.{side}").write_text("".join(text[-max(50, round(3_000 * share)) :]))
    fill_with_speech(folder, share)


def fill_with_speech(folder: Path, share: float) -> None:
    corpus = data("speech/an4/train")
    rows = (corpus / "transcripts.tsv").read_text().splitlines()[: max(2, round(100 * share))]
    (folder / "recordings.tsv").write_text("".join(f"{corpus}/{row}\n" for row in rows))
    samples = (soundfile.read(corpus / row.split("\t")[0], dtype="int16")[0] for row in rows)
    (folder / "speech.raw").write_bytes(b"".join(recording.tobytes() for recording in samples))
    scores = sorted(data("speech/ctc-other").glob("*.npy"))[: max(1, round(40 * share))]
    np.save(folder / "scores.npy", np.concatenate([np.load(path) for path in scores]))
    (folder / "tokens.txt").write_bytes(data("speech/ctc/tokens.txt").read_bytes())


def measure(command: str, folder: Path, *options: str) -> Run:
    words, _, output = command.partition(" > ")
    done = run([DUNNOCK, *words.split(), "--threads", 1, *options], cwd=folder)
    if output:
        (folder / output).write_text(done.stdout)
    return done


def row(command: str, root: Path) -> list[str]:
    tiny, usual, large = (measure(command, root / size) for size in SIZES)
    avx2 = measure(command, root / "large", "--simd", "avx2")
    name = command.replace(SPHINX, "...").replace(f"{ROOT}/", "").partition(" > ")[0].partition(" -o ")[0]
    times = [
        f"{tiny.cpu_seconds * 1e3:.0f}",
        f"{usual.cpu_seconds:.2f}",
        f"{large.cpu_seconds:.2f}",
        f"{avx2.cpu_seconds:.2f}",
    ]
    return [f"`{name}`", *times, f"{usual.peak_mib:.0f}", f"{large.peak_mib:.0f}"]


def chosen(words: list[str]) -> list[str]:
    kept: list[str] = []
    for command in reversed(COMMANDS):
        outputs = [part.split()[0] for mark in (" -o ", " > ", " --moses ") for part in command.split(mark)[1:]]
        is_needed = any(f" {output}" in later for output in outputs for later in kept)
        if not words or is_needed or any(word in command for word in words):
            kept.insert(0, command)
    return kept


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for size, share in SIZES.items():
            fill(Path(temporary) / size, share)
        heading = ["CPU time", "tiny, ms", "usual, s", "large, s", "large with AVX2, s", "usual, MiB", "large, MiB"]
        print_table(heading, (row(command, Path(temporary)) for command in chosen(sys.argv[1:])))
