"""Commands and keywords, and their speed beside PocketSphinx. Needs: pip install pocketsphinx soundfile numpy.

commands.py [SECTION...]; the sections are coffee, noise, speed, keywords, digits, others and firmware.
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pocketsphinx
import soundfile
from common import DUNNOCK, ROOT, Run, compile_c, cpu_seconds, data, print_table, run
from numpy.typing import NDArray
from speech import EN_US, RATE, Samples

SLOTS = ["coffeeDrink", "size", "roast", "numberOfShots", "milkAmount", "sugarAmount"]
FIRMWARE_SIZE = "550KB"
CARDS = "/usr/share/pocketsphinx/test/data/cards/cards.gram"
PHRASES = {
    "six phrases": "okay google,hey siri,alexa,terminator,hey barista,smart mirror",
    "twelve new phrases": "hey thermostat,okay kitchen,hello camera,hey jupiter,okay piano,lights please,hey buddy,"
    "calculator,margarita,hey robot,dear diary,good morning radio",
    "carriage": "carriage",
}


def corpus(name: str, table: str = "transcripts.tsv") -> tuple[list[Path], list[str]]:
    folder = data(f"speech/{name}")
    rows = [line.split("\t") for line in (folder / table).read_text().splitlines()]
    return [folder / row[0] for row in rows], [row[-1] for row in rows]


def read(file: Path) -> Samples:
    return np.asarray(soundfile.read(file, dtype="int16")[0], dtype=np.int16)


def pack(folder: Path, *options: object) -> Path:
    model, parts = folder / "model.dnk", ["--acoustic", EN_US / "en-us", "--dict", EN_US / "cmudict-en-us.dict"]
    run([DUNNOCK, "asr", "import", "-o", model, *parts, *options])
    return model


def coffee_model(folder: Path, *options: object) -> Path:
    """The benchmark's grammar has no tags, so each rule that is a slot gets one."""
    text = data("speech/coffee/coffee.gram").read_text()
    (folder / "coffee.gram").write_text(re.sub(f"<({'|'.join(SLOTS)})>(?! =)", r"<\1> {\1}", text))
    return pack(folder, "--grammar", folder / "coffee.gram", *options)


def listen(model: Path, files: Sequence[Path]) -> Run:
    return run([DUNNOCK, "asr", "transcribe", model, *files, "--stream", "--json", "--threads", "1"])


def results(model: Path, files: Sequence[Path]) -> list[dict[str, Any]]:
    return [json.loads(line) for line in listen(model, files).stdout.splitlines()]


def share(passes: Sequence[bool]) -> str:
    return f"{sum(passes)} of {len(passes)} ({100 * sum(passes) / len(passes):.1f}%)"


def right_orders(heard: Sequence[dict[str, str]]) -> str:
    wanted = [dict(pair.split("=") for pair in label.split(";")) for label in corpus("coffee", "labels.tsv")[1]]
    return share([slots == label for slots, label in zip(heard, wanted, strict=True)])


def accepted(model: Path) -> str:
    return share([bool(result["text"]) for result in results(model, corpus("librispeech")[0])])


def coffee(folder: Path) -> None:
    rows = []
    for options in [[], ["--max-size", FIRMWARE_SIZE]]:
        model = coffee_model(folder, *options)
        heard = [result["slots"] for result in results(model, corpus("coffee", "labels.tsv")[0])]
        rows.append([" ".join(options) or "defaults", model.stat().st_size, right_orders(heard), accepted(model)])
    print_table(["import", "bytes", "every slot right", "other sentences accepted"], rows)


def noise(folder: Path) -> None:
    """The ratio is to the power of the louder half of the recording's 100 ms blocks."""
    model, orders = coffee_model(folder), [read(file) for file in corpus("coffee", "labels.tsv")[0]]
    random, talk = np.random.default_rng(1), np.concatenate([read(file) for file in corpus("librispeech")[0]])

    def pink(length: int) -> NDArray[np.float64]:
        spectrum = np.fft.rfft(random.normal(size=length))
        return np.fft.irfft(spectrum / np.sqrt(np.maximum(np.fft.rfftfreq(length, 1 / RATE), 100)), length)

    def babble(length: int) -> NDArray[np.float64]:
        voices = np.array([talk[start : start + length] for start in random.integers(len(talk) - length, size=8)])
        return np.asarray((voices / voices.std(axis=1, keepdims=True)).sum(axis=0))

    def score(make: Callable[[int], NDArray[np.float64]], decibels: int) -> str:
        files = [folder / f"{index}.wav" for index in range(len(orders))]
        for file, order in zip(files, orders, strict=True):
            powers = np.sort((order[: len(order) // 1600 * 1600].reshape(-1, 1600) ** 2.0).mean(axis=1))
            sound = make(len(order))
            gain = np.sqrt(powers[len(powers) // 2 :].mean() / 10 ** (decibels / 10)) / sound.std()
            soundfile.write(file, (order + gain * sound).clip(-32768, 32767).astype(np.int16), RATE)
        return right_orders([result["slots"] for result in results(model, files)])

    print_table(
        ["noise", "20 dB", "10 dB"], [[make.__name__, score(make, 20), score(make, 10)] for make in [pink, babble]]
    )


def speed(folder: Path) -> None:
    """Only Dunnock's time includes loading the model and decoding FLAC."""
    files = corpus("coffee", "labels.tsv")[0][::2]
    model, audio, source = coffee_model(folder), [read(file) for file in files], data("speech/coffee")
    decoder = pocketsphinx.Decoder(jsgf=str(source / "coffee.gram"), dict=str(source / "coffee.dict"), loglevel="FATAL")

    def peer() -> None:
        for samples in audio:
            decoder.start_utt()
            decoder.process_raw(samples.tobytes(), full_utt=True)
            decoder.end_utt()

    times = {"PocketSphinx": cpu_seconds(peer, repeats=1), "Dunnock": listen(model, files).cpu_seconds}
    seconds = sum(map(len, audio)) / RATE
    rows = [[name, f"{cpu / seconds:.4f}", f"{times['PocketSphinx'] / cpu:.1f}"] for name, cpu in times.items()]
    print_table(["", "CPU s per s", "speed"], rows)


def keywords(folder: Path) -> None:
    files, said = corpus("wakeword")
    (folder / "keywords.txt").write_text("\n".join(sorted(set(said))))
    model = pack(folder, "--keywords", folder / "keywords.txt")
    hits = share([result["text"] == text for result, text in zip(results(model, files), said, strict=True)])
    alarms = sum(len(result["keywords"]) for result in results(model, corpus("librispeech")[0]))
    print_table(["hits", "false alarms"], [[hits, alarms]])


def digits(folder: Path) -> None:
    model, rows = pack(folder, "--grammar", data("speech/digits/digit.gram")), []
    for part in ["test", "train"]:
        files, said = corpus(f"digits/{part}")
        (folder / "said").write_text("\n".join(said) + "\n")
        (folder / "heard").write_text("".join(result["text"] + "\n" for result in results(model, files)))
        rows.append(run([DUNNOCK, "eval", "wer", folder / "said", folder / "heard"]).stdout.strip())
    print_table(["WER, test", "WER, train", "other sentences accepted"], [[*rows, accepted(model)]])


def others(folder: Path) -> None:
    """False accepts, on the half of LibriSpeech that the thresholds were set on, the other half, and AN4's test set."""
    talk, said = corpus("librispeech")
    an4 = corpus("an4/test")[0]
    rows: list[list[object]] = []
    grammars = [data("speech/coffee/coffee.gram"), ROOT / "examples/grammars/robot.gram", Path(CARDS)]
    for grammar in [*grammars, data("speech/digits/digit.gram")]:
        model = pack(folder, "--grammar", grammar)
        sets = [results(model, files) for files in [talk[::2], talk[1::2], an4]]
        rows.append([grammar.stem, *(share([bool(result["text"]) for result in heard]) for heard in sets)])
    for name, phrases in PHRASES.items():
        (folder / "keywords.txt").write_text(phrases.replace(",", "\n"))
        model = pack(folder, "--keywords", folder / "keywords.txt")
        heard = zip(results(model, [*talk, *an4]), said + [""] * len(an4), strict=True)
        alarms = [sum(keyword not in text for keyword in result["keywords"]) for result, text in heard]
        rows.append([name, sum(alarms[:80]), sum(alarms[80 : len(talk)]), sum(alarms[len(talk) :])])
    print_table(["", "LibriSpeech, tuned on", "LibriSpeech, held out", "AN4 test"], rows)


def firmware(folder: Path) -> None:
    model, files = coffee_model(folder, "--max-size", FIRMWARE_SIZE), corpus("coffee", "labels.tsv")[0]
    recordings = [folder / f"{index}.raw" for index in range(len(files))]
    for file, recording in zip(files, recordings, strict=True):
        read(file).tofile(recording)
    os.environ.update(DUNNOCK=str(DUNNOCK), OUT=str(folder))
    emulated = run([ROOT / "examples/cortex-m/run", model, *recordings])
    host = run([compile_c("examples/cortex-m/main.c", folder, ["-I", folder])], cwd=folder)
    heard = [dict(re.findall(r"\t(\w+)=([^\t\n]*)", events)) for events in re.findall(r"(?:.+\n)*\n", emulated.stdout)]
    rows = [*re.findall(r"(?m)^(\w+) (\d+)$", emulated.stderr), ("every slot right", right_orders(heard))]
    print_table(["Cortex-M4", ""], [*rows, ("the bits of the host", emulated.stdout == host.stdout)])


SECTIONS = {part.__name__: part for part in [coffee, noise, speed, keywords, digits, others, firmware]}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[section](Path(scratch))
