"""The conformance cases through the Python package."""

import struct
from pathlib import Path

import dunnock
import numpy


def scored(text, score):
    return f"{text} {struct.pack('>f', score).hex()}"


def slots(found):
    return "".join(f" {slot.name}={slot.value}" for slot in found.slots)


def utterances(found):
    for utterance in found:
        words = "".join(f" {w.text}:{w.start_ms}-{w.end_ms}" for w in utterance.words)
        yield scored(utterance.text, utterance.score) + words + slots(utterance)


def events(found):
    for event in found:
        yield f"{scored(event.text, event.score)} {event.kind.name.lower()} {event.intent}{slots(event)}"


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
        case "parse" | "best":
            trees = make(dunnock.Parser, trees=1 if kind == "best" else 2, max_words=12).parse_all(text)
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
        case "rescore":
            rescorer = make(dunnock.Rescorer)
            best = rescorer.nbest("Thank you.")[0]
            return [rescorer.translate(text), scored(best.text, rescorer.score("Thank you.", best))]
        case "spell":
            return [make(dunnock.Transliterator).transliterate(text)]
        case "ctc":
            return utterances(make(dunnock.CtcDecoder).decode(numpy.fromfile(text, "float32").reshape(-1, 29)))
        case "interpret":
            found = make(dunnock.Interpreter).interpret(numpy.fromfile(text, "int16"))
            return [f"{scored(said.transcript, said.score)} {said.translation}" for said in found]


for line in Path("cases.tsv").read_text("utf-8").splitlines():
    kind, name, text = line.split("\t")
    print(kind, *run(kind, dunnock.Model(name), text), sep="\t")
