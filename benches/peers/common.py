"""What the side-by-side runs share. Build first: cargo build --release."""

import itertools
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DUNNOCK_BUILD", ROOT / "target" / "release"))
DUNNOCK = BUILD / "dunnock"

Command = Sequence[object]


@dataclass(frozen=True)
class Run:
    stdout: str
    stderr: str
    cpu_seconds: float
    peak_mib: float


def data(relative: str) -> Path:
    if "DUNNOCK_DATA" not in os.environ:
        sys.exit("set DUNNOCK_DATA to the folder of benchmark data")
    return Path(os.environ["DUNNOCK_DATA"]).resolve() / relative


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Command, stdin: Path | None = None, cwd: Path | None = None) -> Run:
    """Runs a program to its end. GNU time reports its peak memory."""
    before = children_cpu_seconds()
    with open(stdin or os.devnull, "rb") as source:
        words = ["time", "-f", "\n%M", *map(str, command)]
        done = subprocess.run(words, stdin=source, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words[3:])} failed:\n{done.stderr}")
    stderr, _, peak_kib = done.stderr.rstrip().rpartition("\n")
    return Run(done.stdout, stderr, children_cpu_seconds() - before, int(peak_kib) / 1024)


def fastest(command: Command, stdin: Path | None = None, cwd: Path | None = None, repeats: int = 3) -> Run:
    return min((run(command, stdin, cwd) for _ in range(repeats)), key=lambda done: done.cpu_seconds)


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time that `work` takes in this process."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compile_c(source: str, folder: Path, flags: Command = ()) -> Path:
    """Builds a C file of the repository against the static library."""
    binary = folder / Path(source).stem
    run(["cc", "-O2", *flags, "-I", ROOT / "include", ROOT / source, BUILD / "libdunnock.a", "-lm", "-o", binary])
    return binary


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in itertools.chain([heading, ["---"] * len(heading)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
