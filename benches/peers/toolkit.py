"""The rest of the translation toolkit: toolkit.py [SECTION...], where SECTIONS below has the names.

MOSES2 names the peer for `hierarchical`. `meteor` needs nltk, and `neural` needs torch and transformers,
here or in the Python that DUNNOCK_TORCH_PYTHON names.
"""

import gzip
import itertools
import json
import os
import random
import re
import sys
import tempfile
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

from common import DUNNOCK, ROOT, Command, Run, data, fastest, print_table, run
from train import TASKS, Task, files, name
from translate import moses

FOLDER = Path(tempfile.mkdtemp())
DICTIONARY = Path("/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict")
Bead = tuple[tuple[int, ...], tuple[int, ...]]


def dunnock(*words: object) -> Run:
    return run([DUNNOCK, *words, "--threads", 1])


def lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def saved(text: str) -> Path:
    with tempfile.NamedTemporaryFile("w", dir=FOLDER, delete=False) as file:
        file.write(text)
    return Path(file.name)


def backwards(text: list[str]) -> Path:
    return saved("".join(" ".join(line.split()[::-1]) + "\n" for line in text))


@cache
def model(task: Task, options: str = "", form: str = "tok", reverse: bool = False, third: int = 0) -> tuple[Path, Run]:
    """With `reverse` it reads and writes from right to left. A `third` from 1 to 3 is all that it learns from."""
    path, paths = saved(""), [*files(task, "train", form), *files(task, task[3], form)]
    if reverse or third:
        parts = [slice(third - 1, None, 3) if third else slice(None)] * 2 + [slice(None)] * 2
        texts = [lines(file)[part] for file, part in zip(paths, parts, strict=True)]
        paths = [backwards(text) if reverse else saved("\n".join(text)) for text in texts]
    words = [*options.split(), *["--tokenized"] * (form == "tok")]
    return path, dunnock("mt", "train", *paths[:2], "--dev", *paths[2:], "-o", path, *words)


def output(path: Path, source: Path, *options: object) -> Path:
    return saved(dunnock("mt", "translate", path, source, *options).stdout)


def compared(reference: Path, new: Path, old: Path, options: Command = ("--tokenized",)) -> list[str]:
    facts = json.loads(dunnock("eval", "bleu", reference, new, "--baseline", old, "--json", *options).stdout)
    gain = facts["score"] - facts["baseline"]
    return [f"{facts['baseline']:.2f}", f"{facts['score']:.2f}", f"{gain:+.2f}", f"{facts['p_value']:.3f}"]


def words_per_second(path: Path, source: Path) -> float:
    command: Command = [DUNNOCK, "mt", "translate", path, "--threads", 1]
    return len(" ".join(lines(source)).split()) / (fastest(command, source).cpu_seconds - fastest(command).cpu_seconds)


def option(words: str) -> None:
    rows = []
    for task in TASKS:
        (path, training), (source, reference) = model(task, words), files(task, task[4], "tok")
        old = output(path, source, "--no-rescore") if words == "--rescore" else output(model(task)[0], source)
        cost = [
            f"{training.cpu_seconds:.0f}",
            f"{path.stat().st_size / 1e6:.0f}",
            f"{words_per_second(path, source):,.0f}",
        ]
        rows.append([name(task), *compared(reference, output(path, source), old), *cost])
    print_table([words, "BLEU without", "with", "gain", "p", "training, CPU s", "MB", "words/s"], rows)


def hierarchical() -> None:
    option("--hierarchical")
    print_table(["Moses2 at pop limit 100, words/s"], [[f"{moses(100, FOLDER)[1]:,.0f}"]])


def neural() -> None:
    """On every fourth sentence, since the network is slow."""
    task, path = TASKS[2], model(TASKS[2], form="raw")[0]
    paths = [*files(task, task[3], "raw"), *files(task, task[4], "raw")]
    dev, dev_reference, test, reference = (saved("\n".join(lines(file)[::4])) for file in paths)
    lists = [output(path, source, "--nbest", 5) for source in (dev, test)]
    python = os.environ.get("DUNNOCK_TORCH_PYTHON", sys.executable)
    scores = [saved(run([python, ROOT / "examples/neural_scores.py"], nbest).stdout) for nbest in lists]
    tuned = saved("")
    dunnock("mt", "rescore", path, dev, lists[0], "--scores", scores[0], "--tune", dev_reference, "-o", tuned)
    chosen = saved(dunnock("mt", "rescore", tuned, test, lists[1], "--scores", scores[1]).stdout)
    row = [name(task), *compared(reference, chosen, output(path, test), ())]
    print_table(["distilgpt2 on 5-best lists", "BLEU without", "with", "gain", "p"], [row])


def turned(entry: str) -> str:
    fields = entry.split(" ||| ")
    return " ||| ".join([fields[0], " ".join(fields[1].split()[::-1]), *fields[2:]]) + "\n"


@cache
def three_outputs(task: Task, source: Path, apart: bool, lists: bool) -> list[Path]:
    """The default system, a hierarchical one and one from right to left, on the same corpus or on a third each."""
    paths = (
        [model(task, third=1)[0], model(task, "--hierarchical", third=2)[0]]
        if apart
        else [model(task)[0], model(task, "--hierarchical")[0]]
    )
    options = ["--nbest", 20] if lists else []
    mirror = model(task, "--aligner 2", reverse=True, third=3 * apart)[0]
    reverse = output(mirror, backwards(lines(source)), *options).read_text().splitlines()
    last = saved("".join(map(turned, reverse))) if lists else backwards(reverse)
    return [*(output(path, source, *options) for path in paths), last]


def combine() -> None:
    rows = []
    for apart, task in itertools.product([True, False], TASKS):
        (dev, dev_reference), (test, reference) = files(task, task[3], "tok"), files(task, task[4], "tok")
        lm, weights = FOLDER / "lm.dnk", saved("")
        # Systems that learn apart get the first one's text only, so that the n-gram model adds no data.
        dunnock("lm", "train", saved("\n".join(lines(files(task, "train", "tok")[1])[:: 3 if apart else 1])), "-o", lm)
        cells = []
        for lists in [False, True]:
            command = ["mt", "combine", "--lm", lm, *["--nbest"] * lists]
            tuning = ["--tokenized", "--tune", dev_reference, "-o", weights]
            dunnock(*command, *three_outputs(task, dev, apart, lists), *tuning)
            combined = saved(dunnock(*command, *three_outputs(task, test, apart, lists), "--weights", weights).stdout)
            results = [compared(reference, combined, alone) for alone in three_outputs(task, test, apart, False)]
            cells += max(results, key=lambda result: float(result[0]))[2:]
        each = ", ".join(result[0] for result in results)
        rows.append([name(task), "a third each" if apart else "shared", each, *cells])
    print_table(["", "corpus", "BLEU of each", "gain over the best", "p", "with --nbest", "p"], rows)


def serial() -> None:
    """Corrects a translator of everyday sentences for the captions of pictures."""
    task: Task = ("multi30k", "fr", "en", *TASKS[0][3:])
    other, corrector = model(TASKS[2], form="raw")[0], saved("")
    script = ["env", f"DUNNOCK={DUNNOCK}", ROOT / "examples/post-edit.sh", f"{DUNNOCK} mt translate {other}"]
    run([*script, *files(task, "train", "raw"), corrector])
    test, reference = files(task, task[4], "raw")
    draft = output(other, test)
    print_table(
        ["BLEU of the other system", "corrected", "gain", "p"],
        [compared(reference, output(corrector, draft), draft, ())],
    )


def disturbed(texts: list[list[str]]) -> tuple[list[list[str]], set[Bead]]:
    """Merges or drops a tenth of the lines, on either side."""
    dice, line, beads = random.Random(10), 0, set()
    sides: list[list[str]] = [[], []]
    while line + 1 < len(texts[0]):
        event, chosen, starts = dice.randrange(20), dice.randrange(2), [len(side) + 1 for side in sides]
        for index, (side, text) in enumerate(zip(sides, texts, strict=True)):
            taken = text[line : line + 1 + (event == 1)]
            side += taken if index != chosen or event > 1 else [" ".join(taken)] * event
        source, target = (tuple(range(start, len(side) + 1)) for start, side in zip(starts, sides, strict=True))
        beads |= {(source, target)} if event else set()
        line += 1 + (event == 1)
    return sides, beads


def documents() -> None:
    rows = []
    for task, part, copies in [
        (TASKS[0], TASKS[0][4], 1),
        (TASKS[0], "train", 1),
        (TASKS[1], "train", 1),
        (TASKS[0], "train", 10),
    ]:
        pairs = list(zip(*map(lines, files(task, part, "raw")), strict=True))
        pairs += [pair for copy in range(1, copies) for pair in random.Random(copy).sample(pairs, len(pairs))]
        sides, gold = disturbed([list(side) for side in zip(*pairs, strict=True)])
        done = dunnock("mt", "pair", *(saved("\n".join(side)) for side in sides), "--json")
        found = {
            (tuple(bead["source_lines"]), tuple(bead["target_lines"]))
            for bead in map(json.loads, done.stdout.splitlines())
        }
        f1 = 200 * len(found & gold) / (len(found) + len(gold))
        rows.append([name(task), f"{len(pairs):,}", f"{f1:.2f}", f"{done.cpu_seconds:.1f}", f"{done.peak_mib:.0f}"])
    print_table(["", "lines", "F1", "CPU s", "peak MiB"], rows)


def fertility() -> None:
    parts = [
        [line for part in ("gold", "train") for line in lines(data(f"translation/hansards/{part}.{side}.gz"))]
        for side in ("en", "fr")
    ]
    sides, rows = [saved("\n".join(side)) for side in parts], []
    for number in ["1", "2", "hmm", "3", "4", "5"]:
        done = dunnock("mt", "align", *sides, "--model", number)
        links = saved("\n".join(done.stdout.splitlines()[:447]) + "\n")
        rate = dunnock("eval", "aer", data("translation/hansards/gold.align.gz"), links).stdout.strip()
        rows.append([number, rate, f"{done.cpu_seconds:.1f}"])
    print_table(["model", "error rate", "CPU s"], rows)


def pronounce() -> None:
    known, unseen = [], defaultdict(list)
    for line in DICTIONARY.read_text().splitlines():
        word, phones = re.sub(r"\(\d+\) ", " ", line).split(" ", 1)
        if zlib.crc32(word.encode()) % 10 == 0:
            unseen[word].append(phones)
        else:
            known.append(line)
    path = saved("")
    training = dunnock("mt", "learn-spelling", saved("\n".join(known)), "--dictionary", "-o", path)
    done = dunnock("mt", "transliterate", path, saved("\n".join(unseen)))
    right = sum(guess in phones for guess, phones in zip(done.stdout.splitlines(), unseen.values(), strict=True))
    row = [
        f"{len(unseen):,}",
        f"{100 * right / len(unseen):.1f}%",
        f"{training.cpu_seconds:.1f}",
        f"{len(unseen) / done.cpu_seconds:,.0f}",
    ]
    print_table(["unseen words", "wholly right", "training, CPU s", "words/s"], [row])


class NoSynonyms:
    def synsets(self, _: str) -> list[object]:
        return []


def meteor() -> None:
    from nltk.stem import PorterStemmer, SnowballStemmer
    from nltk.translate.meteor_score import single_meteor_score

    source, reference = files(TASKS[0], TASKS[0][4], "tok")
    translated = output(model(TASKS[0])[0], source)
    pairs = [
        [line.split() for line in pair]
        for pair in zip(lines(reference), translated.read_text().splitlines(), strict=True)
    ]
    scores = [json.loads(dunnock("eval", "meteor", reference, translated, "--tokenized", "--json").stdout)["score"]]
    for stemmer in (SnowballStemmer("english"), PorterStemmer()):
        scores.append(
            100 * sum(single_meteor_score(*pair, stemmer=stemmer, wordnet=NoSynonyms()) for pair in pairs) / len(pairs)
        )
    print_table(["METEOR", "NLTK with Snowball's stemmer", "with Porter's"], [[f"{score:.4f}" for score in scores]])


SECTIONS = {
    "documents": documents,
    "fertility": fertility,
    "rescore": lambda: option("--rescore"),
    "neural": neural,
    "hierarchical": hierarchical,
    "combine": combine,
    "serial": serial,
    "pronounce": pronounce,
    "meteor": meteor,
}

if __name__ == "__main__":
    try:
        for section in sys.argv[1:] or SECTIONS:
            SECTIONS[section]()
    finally:
        run(["rm", "-r", FOLDER])
