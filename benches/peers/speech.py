"""Dictation beside PocketSphinx. Needs: pip install pocketsphinx soundfile numpy.

speech.py [SECTION...] [--every N]; the sections are accuracy, speed, robustness and hour.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pocketsphinx
import soundfile
from common import DUNNOCK, Run, compile_c, data, print_table, run
from numpy.typing import NDArray

EN_US = Path("/usr/share/pocketsphinx/model/en-us")
RATE = 16000

Samples = NDArray[np.int16]


@dataclass(frozen=True)
class Task:
    folder: Path
    model: Path
    files: list[Path]
    texts: list[str]
    audio: list[Samples]

    @property
    def seconds(self) -> float:
        return sum(map(len, self.audio)) / RATE

    def transcribe(self, files: Sequence[Path], *options: str) -> Run:
        return run([DUNNOCK, "asr", "transcribe", self.model, *files, "--threads", "1", *options])

    def wer(self, heard: str, said: Sequence[str] = ()) -> str:
        (self.folder / "said").write_text("\n".join(said or self.texts) + "\n")
        (self.folder / "heard").write_text(heard)
        return run([DUNNOCK, "eval", "wer", self.folder / "said", self.folder / "heard"]).stdout.strip()


def prepare(folder: Path, every: int) -> Task:
    corpus, model = data("speech/librispeech"), folder / "en-us.dnk"
    rows = [line.split("\t") for line in (corpus / "transcripts.tsv").read_text().splitlines()[::every]]
    files = [corpus / name for name, _ in rows]
    parts = ["--acoustic", EN_US / "en-us", "--dict", EN_US / "cmudict-en-us.dict", "--lm", EN_US / "en-us.lm.bin"]
    run([DUNNOCK, "asr", "import", "-o", model, *parts])
    audio = [soundfile.read(file, dtype="int16")[0] for file in files]
    return Task(folder, model, files, [text for _, text in rows], audio)


def accuracy(task: Task) -> None:
    rows = []
    for options in [[], ["--stream"], ["--scoring", "fixed"], ["--stream", "--scoring", "fixed"]]:
        done = task.transcribe(task.files, *options)
        cost = f"{done.cpu_seconds / task.seconds:.4f}"
        rows.append([" ".join(options) or "defaults", task.wer(done.stdout), cost, f"{done.peak_mib:.0f}"])
    print_table(["options", "WER", "CPU s per s", "peak MiB"], rows)
    facts = json.loads(run([DUNNOCK, "info", task.model, "--json"]).stdout)
    print_table(["model bytes", "workspace bytes"], [[facts["bytes"], facts["speech"]["workspace_bytes"]]])


def speed(task: Task) -> None:
    """Only Dunnock's time includes loading the model and decoding FLAC."""
    decoder, heard = pocketsphinx.Decoder(loglevel="ERROR"), ""
    start = time.process_time()
    for samples in task.audio:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        heard += (decoder.hyp().hypstr if decoder.hyp() else "") + "\n"
    peer, ours = time.process_time() - start, task.transcribe(task.files)
    rows = [("PocketSphinx", heard, peer), ("Dunnock", ours.stdout, ours.cpu_seconds)]
    print_table(
        ["", "WER", "CPU s per s", "speed"],
        [[name, task.wer(text), f"{cpu / task.seconds:.4f}", f"{peer / cpu:.1f}"] for name, text, cpu in rows],
    )


def as_cd_stereo(samples: Samples) -> tuple[Samples, int]:
    padded = np.pad(samples, (0, -len(samples) % 160))
    wide = np.fft.irfft(np.fft.rfft(padded), len(padded) * 441 // 160) * 441 / 160
    return np.stack([wide, wide * 0.8], axis=1).round().clip(-32768, 32767).astype(np.int16), 44100


def at_a_tenth(samples: Samples) -> tuple[Samples, int]:
    return (samples / 10).round().astype(np.int16), RATE


def robustness(task: Task) -> None:
    original, rows = task.transcribe(task.files).stdout.splitlines(), []
    for name, change in [("44.1 kHz stereo", as_cd_stereo), ("a tenth of the volume", at_a_tenth)]:
        files = [task.folder / f"{index}.wav" for index in range(len(task.audio))]
        for file, samples in zip(files, task.audio, strict=True):
            soundfile.write(file, *change(samples))
        done = task.transcribe(files)
        cost = f"{done.cpu_seconds / task.seconds:.4f}"
        rows.append([name, task.wer(done.stdout), task.wer(done.stdout, original), cost])
    print_table(["recording", "WER", "% of words changed", "CPU s per s"], rows)


def hour(task: Task) -> None:
    """The recordings end to end, as often as it takes, so the speaker changes every few seconds."""
    repeats, raw = int(3600 / task.seconds) + 1, task.folder / "hour.raw"
    np.concatenate(task.audio * repeats).tofile(raw)
    example = compile_c("examples/transcribe.c", task.folder)
    runs = [("asr transcribe", task.transcribe([raw])), ("examples/transcribe.c", run([example, task.model], raw))]
    rows = []
    for name, done in runs:
        wer = task.wer(" ".join(done.stdout.split()), [" ".join(task.texts * repeats)])
        rows.append([name, wer, f"{done.cpu_seconds / task.seconds / repeats:.4f}", f"{done.peak_mib:.0f}"])
    print_table([f"{task.seconds * repeats / 60:.0f} minutes", "WER", "CPU s per s", "peak MiB"], rows)


SECTIONS: dict[str, Callable[[Task], None]] = {part.__name__: part for part in [accuracy, speed, robustness, hour]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    parser.add_argument("--every", type=int, default=1, help="use only every Nth recording")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        task = prepare(Path(folder), arguments.every)
        for section in arguments.sections:
            SECTIONS[section](task)


if __name__ == "__main__":
    main()
