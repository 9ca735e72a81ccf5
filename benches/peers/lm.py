"""N-gram models beside KenLM: lm.py FOLDER [train] [query] [text] [sizes].

FOLDER holds train.en, and keeps the models between runs. KENLM names the folder with lmplz, build_binary and
kenlm_benchmark. The text section needs the kenlm module.
"""

import gzip
import importlib
import json
import os
import re
import sys
from pathlib import Path

from common import DUNNOCK, Command, compile_c, cpu_seconds, data, fastest, print_table, run

FOLDER = Path(sys.argv[1])
MODEL, PROBING, TEST = FOLDER / "m.dnk", FOLDER / "probing.bin", FOLDER / "test.en"


def kenlm(program: str) -> Path:
    if "KENLM" not in os.environ:
        sys.exit("set KENLM to the folder of KenLM's programs")
    return Path(os.environ["KENLM"]) / program


def number(text: str, label: str) -> float:
    found = re.search(re.escape(label) + r" *([\d.e+]+)", text)
    return float(found.group(1)) if found else sys.exit(f"no {label} in {text}")


def train_ours(model: Path, options: Command = ()) -> Command:
    return [DUNNOCK, "lm", "train", FOLDER / "train.en", "-o", model, "--threads", 1, *options]


def train() -> None:
    ours = run(train_ours(MODEL))
    lmplz = run([kenlm("lmplz"), "-o", 5, "-S", "1G", "--arpa", FOLDER / "lm.arpa"], FOLDER / "train.en")
    build = run([kenlm("build_binary"), FOLDER / "lm.arpa", PROBING])
    ngrams = json.loads(run([DUNNOCK, "info", MODEL, "--json"]).stdout)["lm"]["ngrams"]
    reports = [
        run([DUNNOCK, "lm", "score", MODEL, TEST]).stderr,
        run([kenlm("query"), "-v", "summary", PROBING], TEST).stdout,
    ]
    rows = [
        [name, f"{seconds:.1f}", f"{peak:.0f}", f"{path.stat().st_size / ngrams:.2f}", f"{perplexity:.2f}"]
        for name, seconds, peak, path, perplexity in [
            ("Dunnock", ours.cpu_seconds, ours.peak_mib, MODEL, number(reports[0], "perplexity:")),
            (
                "lmplz, build_binary",
                lmplz.cpu_seconds + build.cpu_seconds,
                lmplz.peak_mib,
                PROBING,
                number(reports[1], "including OOVs:\t"),
            ),
        ]
    ]
    print_table(["", "CPU s", "peak MiB", "bytes an n-gram", "perplexity"], rows)


def rates(model: Path, text: Path, *more: str) -> dict[str, float]:
    lines = run([compile_c("benches/peers/lm_queries.c", FOLDER), model, text, "f32", *more]).stdout.splitlines()
    return {name: float(rate) for name, rate in map(str.split, lines)}


def probing_rate(model: Path, text: Path) -> float:
    benchmark = kenlm("kenlm_benchmark")
    run(["sh", "-c", f'"{benchmark}" -v -m "{model}" > "{FOLDER}/ids"'], text)
    reports = [run([benchmark, "-q", "-t", 1, "-m", model], FOLDER / "ids").stdout for _ in range(3)]
    return max(number(report, "Queries per second excluding load, CPU:") for report in reports)


def query() -> None:
    small, repeated, fresh = data("lm/kenlm-small"), FOLDER / "repeated.en", FOLDER / "fresh.en"
    run([DUNNOCK, "lm", "import", small / "lm.arpa.gz", "-o", FOLDER / "small.dnk"])
    run([DUNNOCK, "lm", "import", small / "lm.arpa.gz", "-o", FOLDER / "fast.dnk", "--fast"])
    run([kenlm("build_binary"), small / "lm.arpa.gz", FOLDER / "small.bin"])
    repeated.write_text((small / "input.en").read_text() * 500)
    with gzip.open(data("translation/multi30k/train.tok.en.gz"), "rt") as file:
        fresh.write_text("".join(file.readlines()[3000:]))
    rows = []
    for name, ours, theirs, text in [
        ("22.8M n-grams", MODEL, PROBING, TEST),
        ("105K n-grams, 26,000 different sentences", FOLDER / "small.dnk", FOLDER / "small.bin", fresh),
        ("105K n-grams, 200 sentences repeated", FOLDER / "small.dnk", FOLDER / "small.bin", repeated),
        ("with --fast, the different sentences", FOLDER / "fast.dnk", FOLDER / "small.bin", fresh),
        ("with --fast, the repeated ones", FOLDER / "fast.dnk", FOLDER / "small.bin", repeated),
    ]:
        peer = probing_rate(theirs, text)
        rows.append(
            [
                name,
                f"{peer / 1e6:.1f}",
                *(f"{rate / 1e6:.1f} ({rate / peer:.1f} x)" for rate in rates(ours, text).values()),
            ]
        )
    print_table(["M queries/s", "KenLM probing", "word by word", "a sentence a call", "one batch"], rows)


def text() -> None:
    lines, longer = TEST.read_text().splitlines(), FOLDER / "longer.en"
    longer.write_text("\n".join(lines * 10))
    peer = importlib.import_module("kenlm").Model(str(PROBING))
    command: Command = [DUNNOCK, "lm", "score", MODEL, "--threads", 1]
    seconds = [cpu_seconds(lambda: [peer.score(line) for line in lines * 10]), fastest(command, longer).cpu_seconds]
    words = 10 * sum(len(line.split()) + 1 for line in lines)
    row = [*(f"{words / time / 1e6:.1f}" for time in seconds), f"{seconds[0] / seconds[1]:.1f}"]
    print_table(["kenlm module, M words/s", "lm score, with loading", "ratio"], [row])


def sizes() -> None:
    rows, model = [], FOLDER / "pruned.dnk"
    for options in [["64KB"], ["1MB"], ["10MB"], ["10MB", "--predict"]]:
        run(train_ours(model, ["--max-size", *options]))
        report = run([DUNNOCK, "lm", "score", model, TEST]).stderr
        facts = json.loads(run([DUNNOCK, "info", model, "--json"]).stdout)["lm"]
        unknown = f"{100 * number(report, chr(10) + 'unknown words:') / number(report, chr(10) + 'words:'):.1f}%"
        rows.append(
            [
                " ".join(options),
                f"{facts['words']:,}",
                f"{facts['ngrams']:,}",
                unknown,
                f"{number(report, 'without unknown words:'):.1f}",
            ]
        )
    print_table(["--max-size", "words", "n-grams", "unknown in the test text", "perplexity of the known"], rows)
    times = [f"{1e6 / rate:.1f}" for rate in rates(model, TEST, "predict").values()]
    print_table(["top three, microseconds: no prefix", "one letter", "two letters"], [times])


if __name__ == "__main__":
    TEST.write_bytes(gzip.decompress(data("lm/lm-en/test.en.gz").read_bytes()))
    for section in sys.argv[2:] or ["train", "query", "text", "sizes"]:
        {"train": train, "query": query, "text": text, "sizes": sizes}[section]()
