"""Each binding beside C: bindings.py [FOLDER]. FOLDER keeps the models and builds for the next run.

First `pip install . soundfile`, and `npm ci && npm run build` in bindings/js. It needs CMake, a JDK and pocketsphinx-en-us.
"""

import gzip
import sys
import tempfile
from pathlib import Path

import soundfile
from common import BUILD, DUNNOCK, ROOT, Command, data, print_table, run

JOBS = Path(__file__).resolve().parent / "bindings"
EN_US = Path("/usr/share/pocketsphinx/model/en-us")


def prepare(folder: Path) -> None:
    moses, gum = data("translation/moses-de-en"), data("parsing/gum-pcfg")
    english = data("translation/tatoeba/train.tok.en.gz")
    acoustic = ["--acoustic", EN_US / "en-us", "--dict", EN_US / "cmudict-en-us.dict"]
    models: dict[str, Command] = {
        "translator": ["mt", "import", moses / "moses.ini"],
        "lm": ["lm", "train", english],
        "grammar": ["grammar", "import", gum / "gum.pcfg"],
        "speech": ["asr", "import", *acoustic, "--lm", EN_US / "en-us.lm.bin"],
    }
    for name, words in models.items():
        if not (folder / f"{name}.dnk").exists():
            run([DUNNOCK, *words, "-o", folder / f"{name}.dnk"])
    sentences = [line for line in (gum / "test.input.txt").read_text().splitlines() if len(line.split()) <= 30]
    recordings = sorted(data("speech/librispeech").glob("*.flac"))[:2]
    (folder / "source.txt").write_text((moses / "input.de").read_text())
    (folder / "english.txt").write_bytes(gzip.decompress(data("translation/multi30k/train.tok.en.gz").read_bytes()))
    (folder / "sentences.txt").write_text("\n".join(sentences[:200]) + "\n")
    (folder / "speech.raw").write_bytes(
        b"".join(soundfile.read(path, dtype="int16")[0].tobytes() for path in recordings)
    )


def build(folder: Path) -> dict[str, Command]:
    archive, java, native = BUILD / "libdunnock.a", folder / "java", folder / "jobs"
    run(["c++", "-std=c++17", "-O2", "-I", ROOT / "include", JOBS / "jobs.cpp", archive, "-o", native])
    run(
        [
            "cmake",
            "-S",
            ROOT / "bindings/java",
            "-B",
            java,
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DDUNNOCK_ARCHIVE={archive}",
        ]
    )
    run(["cmake", "--build", java])
    return {
        "C": [native, "c"],
        "C++": [native, "cpp"],
        "Python": [sys.executable, JOBS / "jobs.py"],
        "Java": ["java", "-cp", java / "dunnock.jar", f"-Djava.library.path={java}", JOBS / "Jobs.java"],
        "WebAssembly": ["node", JOBS / "jobs.mjs"],
    }


def compare(folder: Path) -> None:
    prepare(folder)
    commands = build(folder)
    seconds: dict[str, dict[str, float]] = {name: {} for name in commands}
    # Taking turns spreads the machine's drift over all.
    for name, command in [*commands.items()] * 3:
        for job, time in map(str.split, run(command, cwd=folder).stdout.splitlines()):
            seconds[name][job] = min(float(time), seconds[name].get(job, float("inf")))
    c = seconds.pop("C")
    long = [
        [job, f"{c[job] * 1e3:.0f} ms", *(f"{other[job] / c[job]:.2f}" for other in seconds.values())]
        for job in list(c)[:4]
    ]
    short = [
        [job, f"{c[job] * 1e6:.2f} µs", *(f"{(other[job] - c[job]) * 1e6:+.2f} µs" for other in seconds.values())]
        for job in list(c)[4:6]
    ]
    scaling = [
        f"{2 * one['translate'] / one['two_threads']:.2f}" if "two_threads" in one else ""
        for one in [c, *seconds.values()]
    ]
    print_table(["", "C", *seconds], [*long, *short, ["throughput of two threads", *scaling]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        compare(Path(sys.argv[1] if len(sys.argv) > 1 else temporary).resolve())
