"""Times each job through the Python package, in the folder that bindings.py fills."""

import threading
import timeit
from collections.abc import Callable
from pathlib import Path

import dunnock


def measure(job: str, work: Callable[[], object], calls: int = 1) -> None:
    print(job, min(timeit.repeat(work, number=calls, repeat=5)) / calls)


def two_threads() -> None:
    other = threading.Thread(target=second.translate, args=[source])
    other.start()
    translator.translate(source)
    other.join()


translations = dunnock.Model("translator.dnk")
translator, second = dunnock.Translator(translations), dunnock.Translator(translations)
lm, parser, recognizer = (
    dunnock.LanguageModel("lm.dnk"),
    dunnock.Parser("grammar.dnk"),
    dunnock.Recognizer("speech.dnk"),
)
source, english, sentences = (Path(f"{name}.txt").read_text() for name in ["source", "english", "sentences"])
pcm = Path("speech.raw").read_bytes()

measure("translate", lambda: translator.translate(source))
measure("score", lambda: lm.score(english))
measure("parse", lambda: [parser.parse(sentence) for sentence in sentences.splitlines()])
measure("transcribe", lambda: recognizer.transcribe(pcm))
measure("translate_short", lambda: translator.translate("ein mann ."), 5000)
measure("score_short", lambda: lm.score("a man is walking ."), 50000)
measure("two_threads", two_threads)
