"""The conformance cases through the Python package."""

import struct
from pathlib import Path

import dunnock
import numpy


def scored(text, score):
    return f"{text} {struct.pack('>f', score).hex()}"


def utterances(found):
    for utterance in found:
        yield scored(utterance.text, utterance.score) + "".join(
            f" {w.text}:{w.start_ms}-{w.end_ms}" for w in utterance.words
        )


def events(found):
    for event in found:
        slots = "".join(f" {slot.name}={slot.value}" for slot in event.slots)
        yield f"{scored(event.text, event.score)} {event.kind.name.lower()} {event.intent}{slots}"


def run(kind, model, text):
    def make(engine, **options):
        return engine(model, fixed_point=True, **options)

    match kind:
        case "score":
            return [scored(text, make(dunnock.LanguageModel).score_text(text))]
        case "predict":
            return [scored(next.word, next.score) for next in make(dunnock.LanguageModel).predict(text)]
        case "translate":
            return [scored(best.text, best.score) for best in make(dunnock.Translator, nbest=3).nbest(text)]
        case "parse":
            trees = make(dunnock.Parser, trees=2, max_words=12).parse_all(text)
            return [f"{scored(best.tree, best.score)} {best.meaning}" for best in trees]
        case "tag":
            return make(dunnock.Hmm).tag(text.split())
        case "decode":
            hmm, vectors = make(dunnock.Hmm), numpy.array(text.split(), float).reshape(-1, 2)
            best = hmm.decode(vectors)
            return [*best.states, round(best.score * 65536), round(hmm.likelihood(vectors) * 65536)]
        case "transcribe":
            return utterances(make(dunnock.Recognizer).transcribe(numpy.fromfile(text, "int16")))
        case "listen":
            listener = make(dunnock.Listener, sensitivity=1, lists=[("name", "Zoë", "A B C")])
            return events(listener.listen(numpy.fromfile(text, "int16")))


for line in Path("cases.tsv").read_text("utf-8").splitlines():
    kind, name, text = line.split("\t")
    print(kind, *run(kind, dunnock.Model(name), text), sep="\t")
