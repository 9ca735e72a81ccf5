"""Training translators: train.py [bleu] [written] [sizes] [align]. The align section needs eflomal."""

import gzip
import sys
import tempfile
from pathlib import Path

from common import DUNNOCK, ROOT, Command, data, fastest, print_table, run

# The folder, the languages, the dev and test sets, and the Moses recipe's recorded BLEU, CPU seconds and megabytes.
Task = tuple[str, str, str, str, str, tuple[float, int, int]]
TASKS: list[Task] = [
    ("multi30k", "de", "en", "val", "test_2016_flickr", (40.40, 129, 95)),
    ("multi30k", "en", "fr", "val", "test_2016_flickr", (58.31, 141, 100)),
    ("tatoeba", "fr", "en", "dev", "test", (53.47, 180, 204)),
]
SIZES = [256, 512, 1000, 2000, 5000]


def files(task: Task, part: str, form: str) -> list[Path]:
    return [data(f"translation/{task[0]}/{part}.{form}.{language}.gz") for language in task[1:3]]


def name(task: Task) -> str:
    return f"{task[0]} {task[1]}-{task[2]}"


def train(task: Task, form: str, folder: Path, options: Command = ()) -> list[str]:
    """Trains, translates the test set into folder/output, and gives the cost and the speed."""
    model, source = folder / "m.dnk", files(task, task[4], form)[0]
    corpus: Command = [
        *files(task, "train", form),
        "--dev",
        *files(task, task[3], form),
        *["--tokenized"] * (form == "tok"),
    ]
    done = run([DUNNOCK, "mt", "train", *corpus, "-o", model, "--threads", 1, *options])
    translate: Command = [DUNNOCK, "mt", "translate", model, "--threads", 1]
    decoded = fastest(translate, source)
    (folder / "output").write_text(decoded.stdout)
    speed = len(gzip.decompress(source.read_bytes()).split()) / (decoded.cpu_seconds - fastest(translate).cpu_seconds)
    return [f"{done.cpu_seconds:.1f}", f"{done.peak_mib:.0f}", f"{model.stat().st_size / 1e6:.1f}", f"{speed:,.0f}"]


def score(task: Task, form: str, folder: Path, options: Command = ()) -> str:
    options = [*options, *["--tokenized"] * (form == "tok")]
    return run([DUNNOCK, "eval", "bleu", *options, files(task, task[4], form)[1], folder / "output"]).stdout.strip()


def bleu(folder: Path) -> None:
    rows = []
    for task in TASKS:
        cost = train(task, "tok", folder)
        rows.append([name(task), score(task, "tok", folder), *cost, "{:.2f}, {} s, {} MB".format(*task[5])])
    print_table(["", "BLEU", "CPU s", "peak MiB", "MB", "words/s", "Moses recipe, recorded"], rows)


def written(folder: Path) -> None:
    rows = []
    for task in TASKS:
        cost = train(task, "raw", folder)
        rows.append([name(task), score(task, "raw", folder), score(task, "raw", folder, ["--lowercase"]), cost[0]])
    print_table(["", "cased BLEU", "lower-cased BLEU", "CPU s"], rows)


def sizes(folder: Path) -> None:
    curves: dict[str, list[float]] = {}
    for task in TASKS[::2]:
        for size in SIZES:
            train(task, "tok", folder, ["--max-size", f"{size}KB"])
            curves.setdefault(name(task), []).append(float(score(task, "tok", folder)))
    print_table(["BLEU", *(f"{size} KB" for size in SIZES)], ([label, *curve] for label, curve in curves.items()))
    (ROOT / "docs" / "bleu-by-size.svg").write_text(plot(curves))


def plot(curves: dict[str, list[float]]) -> str:
    xs = [60 + 110 * index for index in range(len(SIZES))]
    parts = [f'<text x="{x}" y="290">{size} KB</text>' for x, size in zip(xs, SIZES, strict=True)]
    for (label, curve), colour, task in zip(curves.items(), ["#2a6fb0", "#b0522a"], TASKS[::2], strict=True):
        *ys, moses = [round(270 - 10 * (value - 31)) for value in [*curve, task[5][0]]]
        points = " ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [
            f'<text x="{x}" y="{y + (-8 if task is TASKS[0] else 18)}" fill="{colour}">{value:.1f}</text>'
            for x, y, value in zip(xs, ys, curve, strict=True)
        ]
        parts.append(f'<path d="M40 {moses}H520" stroke="{colour}" stroke-dasharray="4"/>')
        parts.append(
            f'<text x="{420 if task is TASKS[0] else 150}" y="{moses + 16}" fill="{colour}">{label}: Moses, {task[5][2]} MB</text>'
        )
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="560" height="300" font-family="sans-serif" font-size="13" text-anchor="middle">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


def align(folder: Path) -> None:
    sides = [folder / "en", folder / "fr"]
    for side in sides:
        parts = [data(f"translation/hansards/{part}.{side.name}.gz").read_bytes() for part in ("gold", "train")]
        side.write_bytes(b"".join(map(gzip.decompress, parts)))

    def error_rate(links: str) -> str:
        (folder / "links").write_text("\n".join(links.splitlines()[:447]) + "\n")
        return run(
            [DUNNOCK, "eval", "aer", data("translation/hansards/gold.align.gz"), folder / "links"]
        ).stdout.strip()

    rows = []
    for options in [[], ["--method", "grow-diag-final-and"], ["--model", "2"], ["--model", "1"]]:
        done = run([DUNNOCK, "mt", "align", *sides, "--threads", 1, *options])
        rows.append([" ".join(options) or "default", error_rate(done.stdout), f"{done.cpu_seconds:.1f}"])
    outputs = [folder / "forward", folder / "backward"]
    done = run(["eflomal-align", "-s", sides[0], "-t", sides[1], "-f", outputs[0], "-r", outputs[1]])
    both = zip(*(path.read_text().splitlines() for path in outputs), strict=True)
    links = "\n".join(" ".join(set(forward.split()) & set(backward.split())) for forward, backward in both)
    print_table(
        ["", "error rate", "CPU s"], [*rows, ["eflomal, intersection", error_rate(links), f"{done.cpu_seconds:.1f}"]]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for section in sys.argv[1:] or ["bleu", "written", "sizes", "align"]:
            {"bleu": bleu, "written": written, "sizes": sizes, "align": align}[section](Path(scratch))
