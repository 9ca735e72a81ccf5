"""English speech to French text, on synthetic speech. Needs: pip install piper-tts huggingface_hub.

interpret.py [FOLDER]; the folder keeps the speech and the translator for later runs.
"""

import gzip
import json
import sys
import tempfile
import wave
from collections.abc import Sequence
from pathlib import Path

from common import DUNNOCK, compile_c, data, print_table, run
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

EN_US = Path("/usr/share/pocketsphinx/model/en-us")
VOICES = ["ljspeech", "john"]
SENTENCES = 200


def tatoeba(part: str, language: str) -> Path:
    return data(f"translation/tatoeba/{part}.raw.{language}.gz")


def test_lines(language: str) -> list[str]:
    return gzip.decompress(tatoeba("test", language).read_bytes()).decode().splitlines()[:SENTENCES]


def synthesise(folder: Path) -> list[Path]:
    """The voices take turns, without their random variation, so that every run has the same audio."""
    files = [folder / f"synthetic-{index:03}.wav" for index in range(SENTENCES)]
    if not all(file.exists() for file in files):
        names = [f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx" for voice in VOICES]
        paths = [[hf_hub_download("rhasspy/piper-voices", name + end) for end in ["", ".json"]] for name in names]
        voices = [PiperVoice.load(network, config) for network, config in paths]
        steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
        for index, (file, text) in enumerate(zip(files, test_lines("en"), strict=True)):
            with wave.open(str(file), "wb") as output:
                voices[index % len(voices)].synthesize_wav(text, output, steady)
    return files


def build(folder: Path) -> Path:
    speech, translator, both = (folder / f"{name}.dnk" for name in ["speech", "translator", "en-fr"])
    parts = ["--acoustic", EN_US / "en-us", "--dict", EN_US / "cmudict-en-us.dict", "--text", tatoeba("train", "en")]
    run([DUNNOCK, "asr", "import", "-o", speech, *parts, "--lm-words-only", "--max-size", "7MB"])
    if not translator.exists():
        train, dev = ([tatoeba(part, language) for language in ["en", "fr"]] for part in ["train", "dev"])
        run([DUNNOCK, "mt", "train", *train, "--dev", *dev, "--max-size", "8MB", "-o", translator])
    run([DUNNOCK, "bundle", speech, translator, "-o", both])
    return both


def main(folder: Path) -> None:
    files, model = synthesise(folder), build(folder)
    english, french, audio, rate = test_lines("en"), test_lines("fr"), bytearray(), 0
    for file in files:
        with wave.open(str(file)) as recording:
            audio, rate = audio + recording.readframes(recording.getnframes()), recording.getframerate()
    seconds = len(audio) / 2 / rate

    def score(metric: str, wanted: Sequence[str], given: Sequence[str]) -> str:
        for name, lines in {"wanted": wanted, "given": given}.items():
            (folder / name).write_text("".join(f"{line}\n" for line in lines))
        return run([DUNNOCK, "eval", metric, folder / "wanted", folder / "given"]).stdout.strip()

    rows: list[list[object]] = []
    for options in [[], ["--stream"], ["--nbest", "1"], ["--scoring", "fixed"]]:
        done = run([DUNNOCK, "asr", "interpret", model, *files, "--json", "--threads", "1", *options])
        heard = [json.loads(line) for line in done.stdout.splitlines()]
        said, texts = [one["transcript"] for one in heard], [one["text"] for one in heard]
        marks = sum(ours[-1:] == theirs[-1:] for ours, theirs in zip(said, english, strict=True))
        quality = [score("wer", english, said), score("bleu", french, texts), f"{marks} of {SENTENCES}"]
        rows.append([" ".join(options) or "defaults", *quality, f"{done.cpu_seconds / seconds:.4f}"])
    (folder / "typed").write_text("".join(f"{line}\n" for line in english))
    typed = run([DUNNOCK, "mt", "translate", model, folder / "typed"]).stdout.splitlines()
    rows.append(["the written sentences", "", score("bleu", french, typed), "", ""])
    print_table(["", "WER", "BLEU", "final mark right", "CPU s per s"], rows)
    (folder / "all.raw").write_bytes(audio)
    live = run([compile_c("examples/interpreter.c", folder), model, rate], stdin=folder / "all.raw").cpu_seconds
    facts = json.loads(run([DUNNOCK, "info", model, "--json"]).stdout)
    sizes = [facts["bytes"], facts["interpreter"]["workspace_bytes"], f"{seconds:.0f}", f"{live / seconds:.4f}"]
    print_table(["bytes", "workspace", "seconds of audio", "examples/interpreter.c: CPU s per s"], [sizes])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
