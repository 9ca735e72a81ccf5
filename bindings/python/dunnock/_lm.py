"""The calls that users of the kenlm module know. As there, their scores are base-10 logarithms."""

import math
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _native
from ._native import Model, State

LOG10_E = math.log10(math.e)
NOT_A_MODEL = -6
# The library parts words at Unicode's white space, to which Python's adds four control characters.
WORD = re.compile(r"[\S\x1c-\x1f]+")


def _split(sentence: str | bytes) -> list[str]:
    return WORD.findall(sentence if isinstance(sentence, str) else sentence.decode())


class FullScoreReturn(NamedTuple):
    log_prob: float
    ngram_length: int
    oov: bool


class LanguageModel(_native.Ngrams):
    """An n-gram model, which threads may share.

    `score`, `full_scores`, `BaseScore` and `BaseFullScore` give base-10 logarithms. The rest give natural ones.
    """

    def __init__(self, model: Model | str | os.PathLike[str], *, fixed_point: bool = False) -> None:
        try:
            super().__init__(model, fixed_point=fixed_point)
        except _native.Error as error:
            if error.status == NOT_A_MODEL:
                error.args = (f"{error}; `dunnock lm import` makes one from an ARPA file",)
            raise
        self.path: bytes | None = None if isinstance(model, Model) else os.fsencode(os.path.abspath(model))
        self._fixed_point = fixed_point

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        return self.score_text(sentence, bos, eos) * LOG10_E

    def perplexity(self, sentence: str | bytes) -> float:
        return math.exp(-self.score_text(sentence) / (len(_split(sentence)) + 1))

    def full_scores(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> Iterator[FullScoreReturn]:
        state = self.begin() if bos else State()
        ids = [self.id(word) for word in _split(sentence)]
        for word in ids + [_native.END] * eos:
            yield self._full_score(state, word)

    def BeginSentenceWrite(self, state: State) -> None:
        state.assign(self.begin())

    def NullContextWrite(self, state: State) -> None:
        state.assign(State())

    def BaseScore(self, in_state: State, word: str | bytes, out_state: State) -> float:
        return self.step(in_state, word, out_state) * LOG10_E

    def BaseFullScore(self, in_state: State, word: str | bytes, out_state: State) -> FullScoreReturn:
        out_state.assign(in_state)
        return self._full_score(out_state, self.id(word))

    def _full_score(self, state: State, word: int) -> FullScoreReturn:
        score, matched = self.advance(state, word)
        return FullScoreReturn(score * LOG10_E, matched, word == _native.UNKNOWN)

    def __contains__(self, word: str | bytes) -> bool:
        return self.id(word) != _native.UNKNOWN

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets worker processes open the same file."""
        if self.path is None:
            raise TypeError("only a LanguageModel that was opened from a path can be pickled")
        return _reopen, (os.fsdecode(self.path), self._fixed_point)


def _reopen(path: str, fixed_point: bool) -> LanguageModel:
    return LanguageModel(path, fixed_point=fixed_point)
