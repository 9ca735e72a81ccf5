"""Exact, pruned and latent parsing on GUM. LNCKY is the path of Mark Johnson's lncky."""

import json
import os
import re
import tempfile
from pathlib import Path

from common import DUNNOCK, compile_c, data, fastest, print_table, run

GUM = data("parsing/gum-pcfg")
RECORDED_LNCKY = 325
RECORDED_BERKELEY = 459
# lncky needs over a minute for all the sentences, so it is compared on every tenth.
SAMPLE = 10


def words_in(path: Path) -> int:
    return len(path.read_text().split())


def lncky_speed(sample: Path, folder: Path) -> float:
    if "LNCKY" not in os.environ:
        print(f"LNCKY is not set: using its recorded {RECORDED_LNCKY} words/s\n")
        return RECORDED_LNCKY
    rules = [line.split("\t") for line in (GUM / "gum.gram").read_text().splitlines()]
    lines = [f"{count} {parent} --> {' '.join(children)}" for count, parent, *children in rules]
    # It has one name space, so words get a prefix.
    for word, *entries in (line.split("\t") for line in (GUM / "gum.lex").read_text().splitlines()):
        lines += [f"{count} {tag} --> _{word}" for tag, count in map(str.split, entries)]
    (folder / "lncky.grammar").write_text("\n".join(lines) + "\n")
    (folder / "lncky.input").write_text(re.sub(r"\S+", r"_\g<0>", sample.read_text()))
    return (
        words_in(sample) / run([os.environ["LNCKY"], folder / "lncky.input", 0, folder / "lncky.grammar"]).cpu_seconds
    )


def measure(name: str, model: Path, text: Path, options: str, folder: Path) -> list[object]:
    command = [DUNNOCK, "grammar", "parse", model, text, "--tokenized", "--json", "--threads", 1, *options.split()]
    done = fastest(command, repeats=2)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    (folder / "trees").write_text("".join(tree["text"] + "\n" for tree in found))
    report = run([DUNNOCK, "eval", "brackets", GUM / "test.gold.ptb", folder / "trees", "--debinarize", "--json"])
    best = [float(line.split("\t")[0]) for line in (GUM / "test.viterbi.tsv").read_text().splitlines()]
    exact = sum(abs((tree["score"] or 0) - score) < 0.001 for tree, score in zip(found, best, strict=True))
    speed, f1 = words_in(text) / done.cpu_seconds, json.loads(report.stdout)["f1"]
    return [name, options, f"{speed:,.0f}", f"{f1:.2f}", exact if name == "imported" else "", f"{done.peak_mib:.0f}"]


def main(folder: Path) -> None:
    text, sample, imported = GUM / "test.input.txt", folder / "sample", folder / "imported.dnk"
    sample.write_text("".join(text.read_text().splitlines(keepends=True)[::SAMPLE]))
    run([DUNNOCK, "grammar", "import", GUM / "gum.pcfg", "-o", imported])
    peer = lncky_speed(sample, folder)
    ours = fastest([DUNNOCK, "grammar", "parse", imported, sample, "--tokenized", "--threads", 1]).cpu_seconds
    from_c = fastest([compile_c("examples/parse.c", folder), imported], stdin=sample).cpu_seconds
    speeds = {"lncky": peer, "command line": words_in(sample) / ours, "examples/parse.c": words_in(sample) / from_c}
    print_table(["exact", "words/s", "ratio"], [[name, f"{n:,.0f}", f"{n / peer:.1f}"] for name, n in speeds.items()])

    searches = ["--exhaustive", "--exhaustive --scoring fixed", "--pruned", "--workspace 512KiB"]
    rows = [measure("imported", imported, text, options, folder) for options in searches]
    trained = Path(os.environ.get("TRAINED", folder / "trained.dnk"))
    if not trained.exists():
        training = run([DUNNOCK, "grammar", "train", data("parsing/gum/train.ptb.gz"), "-o", trained])
        print(f"training took {training.cpu_seconds:.0f} CPU seconds")
    print(f"the trained model has {trained.stat().st_size:,} bytes; Berkeley's recorded speed is {RECORDED_BERKELEY}\n")
    rows += [
        measure("trained", trained, GUM / "test.words.txt", options, folder) for options in ["", "--scoring fixed"]
    ]
    print_table(["grammar", "options", "words/s", "F1", "best scores", "peak MiB"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
