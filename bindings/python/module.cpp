// The module dunnock._native.
#include "../common/offsets.hpp"
#include "classes.hpp"

using namespace dunnock;
using namespace dunnock::binding;
using namespace nb::literals;
using State = LanguageModel::State;

namespace {

void add_errors(nb::module_ &module) {
    PyObject *error = PyErr_NewException("dunnock.Error", nullptr, nullptr);
    module.attr("Error") = nb::handle(error);
    auto translate = [](const std::exception_ptr &thrown, void *error) {
        try {
            std::rethrow_exception(thrown);
        } catch (const Closed &closed) {
            PyErr_SetString(PyExc_ValueError, closed.what());
        } catch (const std::system_error &failure) {
            if (failure.code() == error_code(DUNNOCK_ERROR_NO_MEMORY)) throw std::bad_alloc();
            nb::object raised = nb::handle(static_cast<PyObject *>(error))(failure.what());
            raised.attr("status") = failure.code().value();
            PyErr_SetObject(static_cast<PyObject *>(error), raised.ptr());
        }
    };
    nb::register_exception_translator(translate, error);
}

void add_model(nb::module_ &module) {
    auto open = [](Guarded<Model> *self, const std::filesystem::path &path, bool checksum) {
        new (self) Guarded<Model>(load(path, checksum));
    };
    auto copy = [](nb::bytes data, bool checksum) {
        return new Guarded<Model>(
            Model::copy(data.data(), data.size(), checksum ? Checksum::verify : Checksum::skip).value());
    };
    closable<Model>(module, "Model", "A mapped .dnk file. What is made from it keeps working after it is closed.")
        .def("__init__", open, "path"_a, nb::kw_only(), "checksum"_a = true,
             nb::sig("def __init__(self, path: str | os.PathLike[str], *, checksum: bool = True) -> None"))
        .def_static("from_bytes", copy, "data"_a, nb::kw_only(), "checksum"_a = true);
}

void add_state(nb::module_ &module) {
    auto save = [](const State &state) { return nb::make_tuple(nb::bytes(&state, sizeof state)); };
    auto restore = [](State &state, nb::tuple saved) {
        nb::bytes bytes(saved[0]);
        std::memcpy(&state, bytes.data(), std::min(bytes.size(), sizeof state));
    };
    nb::class_<State> type(module, "State", "What a model remembers of the words so far. A new one has no context.");
    add_value_semantics(type, save, restore);
    type.def("__init__", [](State *self) { *self = {}; })
        .def(
            "assign", [](State &self, const State &other) { self = other; }, "other"_a)
        .def("__copy__", [](const State &self) { return self; })
        .def("__lt__",
             [](const State &self, const State &other) { return std::memcmp(&self, &other, sizeof self) < 0; })
        .def("__repr__",
             [save](const State &self) { return nb::str("State({})").format(save(self)[0].attr("hex")()); });
}

/// As in kenlm, the spellings of the markers are the markers.
Result<uint32_t> marked_id(const LanguageModel &lm, std::string_view word) {
    return word == "<s>" ? DUNNOCK_LM_BEGIN : word == "</s>" ? DUNNOCK_LM_END : lm.id(word);
}

/// Where the first `<s>` or `</s>` that stands as a word is, and its length. That is 0 if there is none.
std::pair<size_t, size_t> find_marker(std::string_view text) {
    auto is_edge = [&](size_t at) { return at >= text.size() || static_cast<unsigned char>(text[at]) <= ' '; };
    for (size_t at = text.find('<'); at != text.npos; at = text.find('<', at + 1))
        for (std::string_view marker : {"<s>", "</s>"})
            if (text.substr(at, marker.size()) == marker && is_edge(at - 1) && is_edge(at + marker.size()))
                return {at, marker.size()};
    return {text.size(), 0};
}

Result<double> score_text(const LanguageModel &lm, std::string_view text, bool bos, bool eos) {
    if (bos && eos && find_marker(text).second == 0) return lm.score(text)->score;
    State state = bos ? *lm.begin() : State{};
    double total = 0;
    while (!text.empty()) {
        auto [start, length] = find_marker(text);
        total += lm.score(text.substr(0, start), &state)->score;
        if (length > 0) total += lm.advance(state, *marked_id(lm, text.substr(start, length)))->score;
        text.remove_prefix(start + length);
    }
    return total + (eos ? lm.advance(state, DUNNOCK_LM_END)->score : 0);
}

Output<float> score_ids(Guarded<LanguageModel> &self, ArrayLike given, std::optional<State *> state) {
    Input<uint32_t> ids = whole_numbers(given.given);
    // NumPy's allocator asks for huge pages, which matters at this speed.
    auto scores = nb::cast<Output<float>>(nb::module_::import_("numpy").attr("empty")(ids.size(), "float32"));
    State moved = state ? **state : self.use([](const LanguageModel &lm) { return lm.begin(); });
    {
        nb::gil_scoped_release released;
        Span<float> room(scores.data(), scores.size());
        self.use([&](const LanguageModel &lm) { return lm.score_ids(moved, {ids.data(), ids.size()}, room); });
    }
    if (state) **state = moved;
    return scores;
}

void add_lm(nb::module_ &module) {
    using Lm = const LanguageModel &;
    module.attr("UNKNOWN") = DUNNOCK_LM_UNKNOWN;
    module.attr("END") = DUNNOCK_LM_END;
    add_state(module);
    result<Prediction>(module, "A possible next word.");
    auto advance = [](Lm lm, State &state, uint32_t id) -> Result<std::pair<float, uint32_t>> {
        LanguageModel::WordScore word = *lm.advance(state, id);
        return std::pair(word.score, word.matched);
    };
    auto step = [](Lm lm, const State &before, Text word, State &after) -> Result<float> {
        return lm.advance(after = before, *marked_id(lm, word))->score;
    };
    auto sentence = [](Guarded<LanguageModel> &self, Text text, bool bos, bool eos) {
        // A sentence takes about a microsecond, which is less than handing over the GIL.
        std::optional<nb::gil_scoped_release> released;
        if (text.size() > 1000) released.emplace();
        return self.use([&](Lm lm) { return score_text(lm, text, bos, eos); });
    };
    auto scores = slow([](Lm lm, const Texts &texts) {
        return each(texts, [&](auto &text) { return score_text(lm, text, true, true); });
    });
    auto ids =
        slow([](Lm lm, const Texts &words) { return each(words, [&](auto &word) { return marked_id(lm, word); }); });
    engine<LanguageModel>(module, "Ngrams", "The part of LanguageModel whose scores are natural logarithms.")
        .def_prop_ro("order", quick([](Lm lm) { return lm.order(); }))
        .def_prop_ro("vocabulary_size", quick([](Lm lm) { return lm.vocabulary_size(); }))
        .def("id", quick([](Lm lm, Text word) { return marked_id(lm, word); }), "word"_a,
             "The id of a word; 0 if unknown.")
        .def(
            "ids", [ids](Guarded<LanguageModel> &self, Iterable words) { return to_numpy(ids(self, words)); },
            "words"_a)
        .def("word", quick([](Lm lm, uint32_t id) { return lm.word(id); }), "id"_a)
        .def("begin", quick([](Lm lm) { return lm.begin(); }), "The state at the start of a sentence.")
        .def("advance", quick(advance), "state"_a, "id"_a,
             "Moves the state past a word. Gives its score and the length of the n-gram that matched.")
        .def("step", quick(step), "before"_a, "word"_a, "after"_a, "Scores a word, and sets `after` to the next state.")
        .def("score_text", sentence, "text"_a, "bos"_a = true, "eos"_a = true)
        .def(
            "score_batch",
            [scores](Guarded<LanguageModel> &self, Iterable texts) { return to_numpy(scores(self, texts)); },
            "sentences"_a, "The score of each whole sentence.")
        .def("score_ids", score_ids, "ids"_a, "state"_a = nb::none(),
             "The score of each word. A new sentence begins after the id of </s>.")
        .def("predict",
             slow([](Lm lm, Text context, Text prefix, size_t count) { return lm.predict(context, prefix, count); }),
             "context"_a, "prefix"_a = "", "count"_a = 3,
             "The likeliest words after the sentence so far that start with `prefix`.");
}

template <class T> nb::class_<Guarded<T>> translating(nb::module_ &module, const char *name, const char *about) {
    auto batch = [](T &self, const Texts &texts) {
        return each(texts, [&](auto &text) { return self.translate(text); });
    };
    auto nbest = [](T &self, Text text) { return reindex(self.nbest(text), text, Unit::code_point); };
    return engine<T>(module, name, about)
        .def("translate", slow([](T &self, Text text) { return self.translate(text); }), "text"_a)
        .def("translate_batch", slow(batch), "texts"_a)
        .def("nbest", slow(nbest), "text"_a, "The decoder's best `nbest` translations, with phrases and features.")
        .def("set_glossary", slow([](T &self, Text entries) { return self.set_glossary(entries); }), "entries"_a,
             "Fixes the translation of phrases: lines of source, tab, target. `glossary_entries` is the most.");
}

void add_translator(nb::module_ &module) {
    result<Phrase>(module, "A part of a translation and the part of the source that it translates, as indexes.");
    result<Translation>(module, "A translation with its details.");
    result<Feature>(module, "The name and weight of a feature.");
    translating<Translator>(module, "Translator", "Translates text of any length.")
        .def_prop_ro("features", quick([](const Translator &self) { return self.features(); }), nb::rv_policy::move);
    auto score = [](Rescorer &self, Text source, const Translation &entry, const std::vector<float> &scores) {
        return self.score(source, entry.text, entry.score, scores);
    };
    translating<Rescorer>(module, "Rescorer",
                          "Translates with a model that has a rescorer, which chooses among the N-best.")
        .def("score", slow(score), "source"_a, "translation"_a, "scores"_a = nb::tuple(),
             "The new score of an entry of `nbest(source)`, given any scores of your own.");
    engine<Transliterator>(module, "Transliterator", "Spells words in another script, or as phones.")
        .def("transliterate", slow([](Transliterator &self, Text word) { return self.transliterate(word); }), "word"_a);
}

enum Search : uint32_t {};

void add_parser(nb::module_ &module) {
    nb::enum_<Search>(module, "Search", "Values for a parser's `search`.", nb::is_arithmetic())
        .value("DEFAULT", Search{DUNNOCK_PARSE_DEFAULT})
        .value("EXHAUSTIVE", Search{DUNNOCK_PARSE_EXHAUSTIVE})
        .value("PRUNED", Search{DUNNOCK_PARSE_PRUNED});
    result<Node>(module, "A constituent or a word. `parent` is an index, or -1.");
    result<Parse>(module, "A tree in brackets and as nodes, with its score and any meaning.");
    auto batch = [](Parser &self, const Texts &texts) {
        return each(texts, [&](auto &text) { return self.parse(text); });
    };
    engine<Parser>(module, "Parser", "Parses a sentence at a time.")
        .def("parse", slow([](Parser &self, Text text) { return self.parse(text); }), "text"_a,
             "The best tree, or None.")
        .def("parse_batch", slow(batch), "texts"_a)
        .def("parse_all", slow([](Parser &self, Text text) { return self.parse_all(text); }), "text"_a,
             "Up to `trees` trees, best first.")
        .def("pieces", slow([](Parser &self, Text text) { return self.pieces(text); }), "text"_a,
             "The fewest constituents that cover a sentence.")
        .def("probability", slow([](Parser &self, Text text) { return self.probability(text); }), "text"_a,
             "The log probability over all trees.")
        .def("count", slow([](Parser &self, Text text) { return self.count(text); }), "text"_a, "The number of trees.");
}

/// Calls `work` on observations: integers in one dimension are symbols, and the rest are vectors or scores.
template <class Work> auto observe(Guarded<Hmm> &self, ArrayLike given, bool as_scores, Work work) {
    nb::object array = nb::module_::import_("numpy").attr("asarray")(given.given);
    auto any = nb::cast<nb::ndarray<nb::ro>>(array);
    auto call = [&](Observations observations) {
        nb::gil_scoped_release released;
        return self.use([&](Hmm &hmm) { return work(hmm, observations); });
    };
    size_t dimensions = self.use([](const Hmm &hmm) { return hmm.dimensions(); });
    bool is_whole = any.dtype().code != nb::dtype<float>().code || any.size() == 0;
    if (!as_scores && dimensions == 0 && is_whole && (any.ndim() == 1 || (any.ndim() == 2 && any.shape(1) == 1))) {
        Input<uint32_t> symbols = whole_numbers(array);
        return call(Observations::symbols({symbols.data(), symbols.size()}));
    }
    uint32_t kind = as_scores || dimensions == 0 ? DUNNOCK_HMM_SCORES : DUNNOCK_HMM_VECTORS;
    size_t width = self.use([&](const Hmm &hmm) { return hmm.width(kind); });
    if (any.ndim() == 0 || any.ndim() > 2 || any.shape(0) * width != any.size())
        throw nb::value_error(("observations must have the shape (steps, " + std::to_string(width) + ")").c_str());
    Input<float> values = contiguous<float>(array);
    return call({kind, values.data(), values.size()});
}

void add_hmm(nb::module_ &module) {
    using Self = Guarded<Hmm> &;
    result<Path>(module, "A state for each step, and the log probability.");
    auto decode = [](Self self, ArrayLike given, bool scores) {
        return observe(self, given, scores, [](Hmm &hmm, Observations all) { return hmm.decode(all); });
    };
    auto feed = [](Self self, ArrayLike given, bool scores) {
        return to_numpy(observe(self, given, scores, [](Hmm &hmm, Observations all) { return hmm.feed(all); }));
    };
    auto likelihood = [](Self self, ArrayLike given, bool scores) {
        return observe(self, given, scores, [](Hmm &hmm, Observations all) { return hmm.likelihood(all); });
    };
    auto posteriors = [](Self self, ArrayLike given, bool scores) {
        auto table =
            observe(self, given, scores, [](Hmm &hmm, Observations all) { return hmm.posteriors(all); }).probabilities;
        size_t states = self.use([](const Hmm &hmm) { return hmm.states(); }), steps = table.size() / states;
        return to_numpy(std::move(table), {steps, states});
    };
    auto type =
        engine<Hmm>(module, "Hmm", "Decodes symbols, vectors or, with `scores`, a log-likelihood for each state.");
    auto define = [&](const char *name, auto body, const char *about) {
        type.def(name, body, "observations"_a, nb::kw_only(), "scores"_a = false, about);
    };
    define("decode", decode, "The best path of a whole sequence.");
    define("feed", feed, "Goes on with a stream, and gives the states that are now decided.");
    define("likelihood", likelihood, "The log-likelihood over all paths.");
    define("posteriors", posteriors, "The probability of each state at each step.");
    type.def_prop_ro("states", quick([](const Hmm &hmm) { return hmm.states(); }))
        .def_prop_ro("dimensions", quick([](const Hmm &hmm) { return hmm.dimensions(); }))
        .def("symbol", quick([](const Hmm &hmm, Text word) { return hmm.symbol(word); }), "word"_a)
        .def("state_name", quick([](const Hmm &hmm, uint32_t state) { return hmm.state_name(state); }), "state"_a)
        .def("tag", slow([](Hmm &hmm, const std::vector<std::string> &words) { return hmm.tag(words); }), "words"_a)
        .def("partial", slow([](Hmm &hmm) { return hmm.partial(); }), "The best guess at the undecided steps.")
        .def("finish", slow([](Hmm &hmm) { return hmm.finish(); }), "Ends the stream, and gives its remaining steps.")
        .def("reset", slow([](Hmm &hmm) { return hmm.reset(); }));
}

template <class T, class Input> void add_stream(nb::class_<Guarded<T>> &type, const char *input) {
    type.def("feed", slow([](T &self, const Input &more) { return self.feed(more); }), nb::arg(input),
             "Takes more, and gives what ended in it.")
        .def("finish", slow([](T &self) { return self.finish(); }), "Ends the stream. Reset before feeding again.")
        .def("reset", slow([](T &self) { return self.reset(); }));
    if constexpr (!std::is_same_v<T, Listener>)
        type.def("partial", slow([](T &self) { return self.partial(); }), "The best guess at the utterance so far.");
    if constexpr (std::is_same_v<T, Recognizer> || std::is_same_v<T, CtcDecoder>)
        type.def("align", slow([](T &self, const Input &all, Text words) { return self.align(all, words); }),
                 nb::arg(input), "transcript"_a, "The times of known words.");
}

void add_recognizers(nb::module_ &module) {
    const char *whole = "The utterances of a whole recording.";
    result<Word>(module, "A recognised word, with times from the last reset.");
    result<Alternative>(module, "Another sentence of an N-best list.");
    result<Slot>(module, "A named part of a command.");
    result<Utterance>(module, "What was said between two pauses.");
    result<Interpretation>(module, "An utterance and its translation.");

    auto recognizer = engine<Recognizer>(module, "Recognizer", "Dictation of mono audio.");
    add_stream<Recognizer, Samples>(recognizer, "audio");
    recognizer.def("transcribe", slow([](Recognizer &self, const Samples &all) { return self.transcribe(all); }),
                   "audio"_a, whole);

    auto ctc = engine<CtcDecoder>(module, "CtcDecoder",
                                  "Decodes a CTC model's log-probabilities or logits, frames by tokens.");
    auto favour = [](CtcDecoder &self, const Texts &phrases) {
        std::string lines;
        for (std::string_view phrase : phrases) lines.append(phrase) += '\n';
        return self.set_hot_words(lines);
    };
    add_stream<CtcDecoder, Scores>(ctc, "scores");
    ctc.def("decode", slow([](CtcDecoder &self, const Scores &all) { return self.decode(all); }), "scores"_a, whole)
        .def("set_hot_words", slow(favour), "phrases"_a, "Favours these phrases, in place of any earlier ones.");

    auto interpreter = engine<Interpreter>(module, "Interpreter", "Recognises and translates mono audio.");
    add_stream<Interpreter, Samples>(interpreter, "audio");
    interpreter
        .def("interpret", slow([](Interpreter &self, const Samples &all) { return self.interpret(all); }), "audio"_a,
             whole)
        .def("set_glossary", slow([](Interpreter &self, Text entries) { return self.set_glossary(entries); }),
             "entries"_a);
}

} // namespace

// A list's entry is a tuple of list and text, with or without phones.
template <> struct nb::detail::type_caster<ListEntry> {
    NB_TYPE_CASTER(ListEntry, const_name("tuple[str, str] | tuple[str, str, str]"))

    template <class Flags> bool from_python(handle source, Flags, cleanup_list *) noexcept {
        std::vector<std::string> parts;
        if (!try_cast(source, parts) || parts.size() < 2 || parts.size() > 3) return false;
        value = {parts[0], parts[1], parts.size() == 3 ? parts[2] : ""};
        return true;
    }
};

namespace {

void add_listener(nb::module_ &module) {
    nb::enum_<EventKind>(module, "EventKind")
        .value("KEYWORD", EventKind::keyword)
        .value("COMMAND", EventKind::command)
        .value("REJECTED", EventKind::rejected);
    result<Event>(module, "A keyword, a command with its intent and slots, or a rejection.");
    auto type = engine<Listener, Listener::Lists>(module, "Listener", "Listens for commands and keywords.",
                                                  "lists"_a = nb::tuple());
    add_stream<Listener, Samples>(type, "audio");
    type.def("listen", slow([](Listener &self, const Samples &audio) { return self.listen(audio); }), "audio"_a,
             "The events of a whole recording.");
}

} // namespace

NB_MODULE(_native, module) {
    module.def("version", [] { return dunnock_version(); });
    add_errors(module);
    add_model(module);
    add_lm(module);
    add_translator(module);
    add_parser(module);
    add_hmm(module);
    add_recognizers(module);
    add_listener(module);
}
