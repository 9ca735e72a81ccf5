"""Translation, speech recognition, n-gram models and parsing, over models that the `dunnock` command packs."""

from ._lm import FullScoreReturn, LanguageModel
from ._native import (Alternative, CtcDecoder, END, Error, Event, EventKind, Feature, Hmm, Interpretation, Interpreter, Listener, Model, Node, Parse, Parser, Path, Phrase, Prediction, Recognizer, Rescorer, Search, Slot, State, Translation, Translator, Transliterator, UNKNOWN, Utterance, Word, version)

__version__: str = version()
__all__ = ['Alternative', 'CtcDecoder', 'END', 'Error', 'Event', 'EventKind', 'Feature', 'FullScoreReturn', 'Hmm', 'Interpretation', 'Interpreter', 'LanguageModel', 'Listener', 'Model', 'Node', 'Parse', 'Parser', 'Path', 'Phrase', 'Prediction', 'Recognizer', 'Rescorer', 'Search', 'Slot', 'State', 'Translation', 'Translator', 'Transliterator', 'UNKNOWN', 'Utterance', 'Word']
