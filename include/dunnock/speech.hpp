// Dictation, voice commands, a neural model's scores, and speech to translation.
#pragma once

#include "stream.hpp"

namespace dunnock {

/// Dictation of one stream of any length. Utterances with no words are left out.
class Recognizer : public detail::Object<Recognizer, dunnock_asr, dunnock_asr_config, dunnock_asr_config_default,
                                         dunnock_asr_size, dunnock_asr_init>,
                   public detail::Stream<Recognizer, Audio, Utterance> {
  public:
    /// The utterances of a whole recording.
    Result<std::vector<Utterance>> transcribe(Audio audio) { return whole(audio); }

    /// The best guess at the utterance so far.
    Result<std::string> partial() { return detail::text_of<dunnock_asr_partial>(get()); }

    Result<void> reset() { return error_code(dunnock_asr_reset(get())); }

    /// Finds the times of known words.
    Result<Utterance> align(Audio audio, std::string_view transcript) {
        size_t most_words = std::min<size_t>(transcript.size() / 2 + 1, 16000);
        return detail::align<dunnock_asr_align>(*this, &Config::transcript_words, most_words, audio, transcript);
    }

    /// The utterance that ended last, even if it has no words.
    Result<Utterance> result() const {
        Utterance best{};
        DUNNOCK_TRY(detail::read_sentences<dunnock_asr_describe, dunnock_asr_text, dunnock_asr_words>(best, get()));
        return best;
    }

  private:
    friend Stream;

    Result<void> take(Audio audio, std::vector<Utterance> &found) {
        return detail::feed_audio<dunnock_asr_feed, dunnock_asr_feed_f32>(
            get(), audio, [&](uint32_t) { return keep(found, result()); });
    }

    Result<void> end(std::vector<Utterance> &found) {
        DUNNOCK_TRY(dunnock_asr_finish(get()));
        return keep(found, result());
    }
};

/// Decodes one stream of a CTC model's scores. Utterances with no words, or that a grammar rejects, are left out.
class CtcDecoder : public detail::Object<CtcDecoder, dunnock_ctc, dunnock_ctc_config, dunnock_ctc_config_default,
                                         dunnock_ctc_size, dunnock_ctc_init>,
                   public detail::Stream<CtcDecoder, Frames, Utterance> {
  public:
    /// The utterances of a whole recording.
    Result<std::vector<Utterance>> decode(Frames frames) { return whole(frames); }

    /// The best guess at the utterance so far.
    Result<std::string> partial() { return detail::text_of<dunnock_ctc_partial>(get()); }

    Result<void> reset() { return error_code(dunnock_ctc_reset(get())); }

    /// Favours the phrase on each line, in place of any earlier ones.
    Result<void> set_hot_words(std::string_view lines) {
        return detail::explain(dunnock_ctc_set_hot_words(get(), lines.data(), lines.size()), DUNNOCK_ERROR_PAST_LIMIT,
                               "the phrases are longer than hot_word_bytes");
    }

    /// Finds the times of known words.
    Result<Utterance> align(Frames frames, std::string_view transcript) {
        size_t bytes = std::min<size_t>(2 * transcript.size() + 16, UINT32_MAX);
        return detail::align<dunnock_ctc_align>(*this, &Config::transcript_bytes, bytes, frames, transcript);
    }

    /// The utterance that ended last, even if it has no words.
    Result<Utterance> result() const {
        Utterance best{};
        dunnock_listener_result command;
        DUNNOCK_TRY(detail::read_sentences<dunnock_ctc_describe, dunnock_ctc_text, dunnock_ctc_words>(best, get()));
        DUNNOCK_TRY(dunnock_ctc_command(get(), &command));
        DUNNOCK_TRY(detail::read_command<dunnock_ctc_slot>(best, get(), command));
        return best;
    }

  private:
    friend Stream;

    Result<void> take(Frames frames, std::vector<Utterance> &found) {
        auto feed = [&](size_t done, auto... out) {
            return dunnock_ctc_feed(get(), frames.scores + done * frames.width, frames.count - done, frames.width,
                                    out...);
        };
        return detail::feed_all(feed, "a frame must have a score for each of the model's tokens",
                                [&](uint32_t) { return keep(found, result()); });
    }

    Result<void> end(std::vector<Utterance> &found) {
        DUNNOCK_TRY(dunnock_ctc_finish(get()));
        return keep(found, result());
    }
};

struct Interpretation {
    std::string transcript, translation;
    float score;
    std::vector<Word> words;
};

/// Recognises and translates one stream of any length. Utterances with no words are left out.
class Interpreter
    : public detail::Object<Interpreter, dunnock_interpreter, dunnock_interpreter_config,
                            dunnock_interpreter_config_default, dunnock_interpreter_size, dunnock_interpreter_init>,
      public detail::Stream<Interpreter, Audio, Interpretation> {
  public:
    /// The utterances of a whole recording.
    Result<std::vector<Interpretation>> interpret(Audio audio) { return whole(audio); }

    /// The best guess at the words of the utterance so far.
    Result<std::string> partial() { return detail::text_of<dunnock_interpreter_partial>(get()); }

    Result<void> reset() { return error_code(dunnock_interpreter_reset(get())); }

    Result<void> set_glossary(std::string_view entries) {
        return glossary_.set(get(), dunnock_interpreter_set_glossary, entries);
    }

  private:
    friend Stream;

    Result<Interpretation> result() const {
        dunnock_asr_result facts;
        DUNNOCK_TRY(dunnock_interpreter_describe(get(), &facts));
        Result<std::string> transcript = detail::text_of<dunnock_interpreter_transcript>(get());
        Result<std::string> translation = detail::text_of<dunnock_interpreter_translation>(get());
        DUNNOCK_TRY(transcript);
        DUNNOCK_TRY(translation);
        Interpretation last{*transcript, *translation, facts.score, {}};
        DUNNOCK_TRY(detail::read_words<dunnock_interpreter_words>(last.words, get()));
        return last;
    }

    Result<void> take(Audio audio, std::vector<Interpretation> &found) {
        return detail::feed_audio<dunnock_interpreter_feed, dunnock_interpreter_feed_f32>(
            get(), audio, [&](uint32_t) { return keep(found, result()); });
    }

    Result<void> end(std::vector<Interpretation> &found) {
        DUNNOCK_TRY(dunnock_interpreter_finish(get()));
        return keep(found, result());
    }

    detail::Glossary glossary_;
};

/// Something that may be said where the grammar has a list. With no phones, the model's dictionary gives them.
struct ListEntry {
    std::string list, text, phones;
};

namespace detail {

inline std::vector<dunnock_list_entry> to_entries(const std::vector<ListEntry> &lists) {
    std::vector<dunnock_list_entry> entries;
    for (const auto &[list, text, phones] : lists)
        entries.push_back({list.data(), list.size(), text.data(), text.size(), phones.data(), phones.size()});
    return entries;
}

inline int32_t listener_size(const dunnock_model *model, const dunnock_listener_config *config,
                             const std::vector<ListEntry> &lists, size_t *bytes) {
    return dunnock_listener_size(model, config, to_entries(lists).data(), lists.size(), bytes);
}

inline int32_t listener_init(void *memory, size_t bytes, const dunnock_model *model,
                             const dunnock_listener_config *config, const std::vector<ListEntry> &lists,
                             dunnock_listener **handle) {
    return dunnock_listener_init(memory, bytes, model, config, to_entries(lists).data(), lists.size(), handle);
}

} // namespace detail

/// Listens for commands, for keywords, or for a wake word and then a command.
class Listener : public detail::Object<Listener, dunnock_listener, dunnock_listener_config,
                                       dunnock_listener_config_default, detail::listener_size, detail::listener_init>,
                 public detail::Stream<Listener, Audio, Event> {
  public:
    using Lists = std::vector<ListEntry>;

    static Result<Listener> create(const Model &model, const Config &config = {}, const Lists &lists = {}) {
        return Object::create(model, config, lists);
    }

    static Result<Listener> create_in(Span<unsigned char> workspace, const Model &model, const Config &config = {},
                                      const Lists &lists = {}) {
        return Object::create_in(workspace, model, config, lists);
    }

    static Result<size_t> workspace_size(const Model &model, const Config &config = {}, const Lists &lists = {}) {
        return Object::workspace_size(model, config, lists);
    }

    /// The events of a whole recording.
    Result<std::vector<Event>> listen(Audio audio) { return whole(audio); }

    Result<void> reset() { return error_code(dunnock_listener_reset(get())); }

  private:
    friend Stream;

    Result<void> take(Audio audio, std::vector<Event> &found) {
        return detail::feed_audio<dunnock_listener_feed, dunnock_listener_feed_f32>(
            get(), audio, [&](uint32_t kind) { return add(found, kind); });
    }

    Result<void> end(std::vector<Event> &found) {
        for (uint32_t kind;;) {
            DUNNOCK_TRY(dunnock_listener_finish(get(), &kind));
            if (kind == DUNNOCK_EVENT_NONE) return {};
            DUNNOCK_TRY(add(found, kind));
        }
    }

    Result<void> add(std::vector<Event> &found, uint32_t kind) const {
        dunnock_listener_result facts;
        DUNNOCK_TRY(dunnock_listener_describe(get(), &facts));
        Result<std::string> text = detail::text_of<dunnock_listener_text>(get());
        DUNNOCK_TRY(text);
        Event &event = found.emplace_back(Event{static_cast<EventKind>(kind), *text, {}, {}, {}, facts.score});
        DUNNOCK_TRY(detail::read_command<dunnock_listener_slot>(event, get(), facts));
        return detail::read_words<dunnock_listener_words>(event.words, get());
    }
};

} // namespace dunnock
