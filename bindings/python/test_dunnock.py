"""What the package adds to the C API: errors, lifetimes, arrays, threads and the kenlm calls."""

import copy
import math
import pickle
import threading
from pathlib import Path

import dunnock
import numpy
import pytest

MODELS = Path(__file__).parents[2] / "tests" / "conformance" / "models"
TONES = numpy.fromfile(MODELS / "tones.raw", "int16")


def test_failures_are_python_errors():
    with pytest.raises(FileNotFoundError, match="missing.dnk"):
        dunnock.Model("missing.dnk")
    with pytest.raises(IsADirectoryError):
        dunnock.Translator(MODELS)
    with pytest.raises(dunnock.Error, match="model") as caught:
        dunnock.Model.from_bytes(bytes(64))
    assert caught.value.status == -6
    with pytest.raises(dunnock.Error, match="UTF-8"):
        dunnock.Translator(MODELS / "translator.dnk").translate(b"\xff")
    with pytest.raises(TypeError):
        dunnock.Translator(MODELS / "translator.dnk", beem=4)


def test_a_translator_outlives_its_model_but_not_its_own_closing():
    with dunnock.Model(MODELS / "translator.dnk") as model:
        translator = dunnock.Translator(model)
    assert translator.translate_batch(["Where is the station?", ""]) == ["Où est la gare ?", ""]
    with pytest.raises(ValueError, match="closed"):
        dunnock.Translator(model)

    def use():
        with pytest.raises(ValueError, match="closed"):
            while True:
                translator.translate("Where is the station?")

    threads = [threading.Thread(target=use) for _ in range(3)]
    for thread in threads:
        thread.start()
    translator.close()
    for thread in threads:
        thread.join()


def test_phrases_index_strings():
    source = "🐦 Where is the station?"
    (best,) = dunnock.Translator(MODELS / "translator.dnk").nbest(source)
    assert (
        "".join(source[p.source_start : p.source_end] for p in best.phrases).replace(" ", "") == "🐦Whereisthestation?"
    )
    assert best.phrases[0].copied and best.phrases[-1].target_end == len(best.text)
    assert repr(best.phrases[0]).startswith("Phrase(target_start=0, target_end=1,")


def test_the_kenlm_calls_agree_with_each_other():
    lm, sentence = dunnock.LanguageModel(MODELS / "ngrams.dnk"), "I would like a zeppelin"
    for bos in (True, False):
        for eos in (True, False):
            parts = list(lm.full_scores(sentence, bos, eos))
            assert sum(score for score, _, _ in parts) == pytest.approx(lm.score(sentence, bos, eos), abs=1e-4)
    assert [oov for _, _, oov in parts] == [False] * 4 + [True]
    assert lm.perplexity(sentence) == pytest.approx(10 ** (-lm.score(sentence) / 6))
    assert lm.order == 3 and "would" in lm and "zeppelin" not in lm

    before, after = dunnock.State(), dunnock.State()
    lm.BeginSentenceWrite(before)
    kept = copy.deepcopy(before)
    assert lm.BaseScore(before, "I", after) == pytest.approx(lm.score("I", eos=False), abs=1e-4)
    assert len({before, kept, after}) == 2
    assert lm.BaseFullScore(after, "would", before).ngram_length == 3
    assert pickle.loads(pickle.dumps(lm)).score(sentence) == lm.score(sentence)


def test_batches_give_natural_logarithms():
    lm = dunnock.LanguageModel(MODELS / "ngrams.dnk")
    expected = lm.score("I would like") * math.log(10)
    ids = numpy.tile(numpy.append(lm.ids(["I", "would", "like"]), 2), 1000)
    assert lm.score_ids(ids).reshape(-1, 4).sum(axis=1) == pytest.approx([expected] * 1000, abs=1e-4)
    assert lm.score_batch(["I would like"]) == pytest.approx([expected], abs=1e-4)


def test_audio_in_each_usual_form_gives_the_same_words():
    recognizer = dunnock.Recognizer(MODELS / "dictation.dnk")
    (expected,) = recognizer.transcribe(TONES)
    for audio in [TONES.tobytes(), TONES / 32768, numpy.stack([TONES, TONES], axis=1)[:, 0], TONES[:, None]]:
        assert [utterance.text for utterance in recognizer.transcribe(audio)] == [expected.text]
    with pytest.raises(ValueError, match="one channel"):
        recognizer.transcribe(numpy.stack([TONES, TONES], axis=1))
    with pytest.raises(TypeError, match="int16"):
        recognizer.transcribe(TONES.astype("int32"))
    with pytest.raises(dunnock.Error):
        recognizer.feed(TONES)


def test_hmm_arrays():
    hmm = dunnock.Hmm(MODELS / "gaussians.dnk", posterior_steps=8)
    vectors = numpy.array([[0, 1], [2, -1], [-2, 0]])
    assert hmm.decode(vectors).states.tolist() == [0, 1, 2] == [*hmm.feed(vectors), *hmm.finish().states]
    assert hmm.posteriors(vectors).sum(axis=1) == pytest.approx([1, 1, 1])
    assert hmm.decode([[0, -9, -9], [0, -9, -9]], scores=True).states.tolist() == [0, 0]
    with pytest.raises(ValueError, match=r"\(steps, 2\)"):
        hmm.decode(vectors.T)


def test_parser_queries():
    parser = dunnock.Parser(MODELS / "grammar.dnk", search=dunnock.Search.EXHAUSTIVE, counting=True)
    sentence = "the agent smells a wumpus in the pit"
    best, failed = parser.parse_batch([sentence, "wumpus the"])
    assert failed is None and parser.count(sentence) == 2 and parser.probability(sentence) > best.score
    assert [node.label for node in parser.pieces("wumpus the") if node.parent < 0] == ["Noun", "Art"]


def test_markers_in_text_are_markers_as_in_kenlm():
    lm = dunnock.LanguageModel(MODELS / "ngrams.dnk")
    assert lm.score("I would </s>", eos=False) == pytest.approx(lm.score("I would"), abs=1e-4)
    assert lm.score("<s> I would", bos=False) == pytest.approx(
        lm.score("<s>", False, False) + lm.score("I would"), abs=1e-4
    )
    assert "</s>" in lm and lm.ids(iter(["a<s>", b"</s>"])).tolist() == [dunnock.UNKNOWN, dunnock.END]
    for ids in [[1.7], [2**32 + 5], [-1], [[1, 2], [3, 4]]]:
        with pytest.raises(ValueError, match="whole numbers"):
            lm.score_ids(ids)


def test_results_are_values():
    translator = dunnock.Translator(MODELS / "translator.dnk", nbest=2)
    first, second = translator.nbest("Where is the station?")
    assert pickle.loads(pickle.dumps(first)) == first != second


def test_alignment_and_posteriors_need_no_setting():
    aligned = dunnock.Recognizer(MODELS / "dictation.dnk").align(TONES, "w2 w3")
    assert aligned.complete and [word.text for word in aligned.words] == ["w2", "w3"]
    assert dunnock.Hmm(MODELS / "gaussians.dnk").posteriors([[0, 1], [2, -1]]).shape == (2, 3)


def test_messages_name_the_cause():
    with pytest.raises(dunnock.Error, match="max_words"):
        dunnock.Parser(MODELS / "grammar.dnk").parse("pit " * 50)
    with pytest.raises(dunnock.Error, match="full scale"):
        dunnock.Recognizer(MODELS / "dictation.dnk").feed(TONES.astype(float))
    with pytest.raises(dunnock.Error, match="each of the model's tokens"):
        dunnock.CtcDecoder(MODELS / "ctc.dnk").decode(numpy.zeros((3, 2)))
