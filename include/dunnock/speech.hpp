// Dictation, voice commands and wake words.
#pragma once

#include "object.hpp"

namespace dunnock {

/// A view of mono samples: 16-bit, or floats whose full scale is 1.
class Audio {
  public:
    Audio(const int16_t *samples, size_t count) : integers_(samples), count_(count) {}
    Audio(const float *samples, size_t count) : floats_(samples), count_(count) {}
    template <class Range, class = decltype(std::data(std::declval<const Range &>()))>
    Audio(const Range &samples) : Audio(std::data(samples), std::size(samples)) {}

    /// Feeds all the samples through one of two C calls, and calls `read(event)` whenever that stops at an event.
    template <class Handle, class Feed, class FeedFloats, class Read>
    Result<void> feed(Handle *handle, Feed feed_integers, FeedFloats feed_floats, Read read) const {
        for (size_t done = 0, taken;; done += taken) {
            uint32_t event;
            DUNNOCK_TRY(floats_ ? feed_floats(handle, floats_ + done, count_ - done, &taken, &event)
                                : feed_integers(handle, integers_ + done, count_ - done, &taken, &event));
            if (event == 0) return {};
            DUNNOCK_TRY(read(event));
        }
    }

  private:
    const int16_t *integers_ = nullptr;
    const float *floats_ = nullptr;
    size_t count_;
};

struct Word {
    std::string text;
    /// Counted from the last reset.
    uint64_t start_ms, end_ms;
    float confidence;
};

struct Alternative {
    std::string text;
    float score;
};

struct Utterance {
    std::string text;
    float score;
    std::vector<Word> words;
    /// The rest of the N-best list.
    std::vector<Alternative> alternatives;
    /// It ended on a whole sentence. An alignment that did not has failed.
    bool complete;
};

struct Slot {
    std::string name, value;
    uint32_t first_word, words;
};

enum class EventKind : uint32_t {
    keyword = DUNNOCK_EVENT_KEYWORD,
    command = DUNNOCK_EVENT_COMMAND,
    rejected = DUNNOCK_EVENT_REJECTED,
};

struct Event {
    EventKind kind;
    std::string text, intent;
    std::vector<Slot> slots;
    std::vector<Word> words;
    float score;
};

/// Something that may be said where the grammar has a list. With no phones, the model's dictionary gives them.
struct ListEntry {
    std::string list, text, phones;
};

namespace detail {

template <class Write> Result<void> read_words(std::vector<Word> &words, Write write) {
    std::vector<dunnock_asr_word> found;
    DUNNOCK_TRY(read_array(found, 64, write));
    for (const dunnock_asr_word &word : found)
        words.push_back({{word.text, word.length}, word.start_ms, word.end_ms, word.confidence});
    return {};
}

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

/// Dictation of one stream of any length. Utterances with no words are left out.
class Recognizer : public detail::Object<Recognizer, dunnock_asr, dunnock_asr_config, dunnock_asr_config_default,
                                         dunnock_asr_size, dunnock_asr_init> {
  public:
    /// Takes more audio, and gives the utterances that ended in it.
    Result<std::vector<Utterance>> feed(Audio audio) {
        std::vector<Utterance> ended;
        DUNNOCK_TRY(audio.feed(get(), dunnock_asr_feed, dunnock_asr_feed_f32, [&](uint32_t) { return keep(ended); }));
        return ended;
    }

    /// The best guess at the utterance so far.
    Result<std::string> partial() {
        std::string text;
        DUNNOCK_TRY(detail::read_text(text, 1024, [&](auto... out) { return dunnock_asr_partial(get(), out...); }));
        return text;
    }

    /// Ends the stream, and gives its last utterance. Reset before feeding again.
    Result<std::vector<Utterance>> finish() { return finish({}); }

    Result<void> reset() { return error_code(dunnock_asr_reset(get())); }

    /// The utterances of a whole recording.
    Result<std::vector<Utterance>> transcribe(Audio audio) {
        DUNNOCK_TRY(reset());
        Result<std::vector<Utterance>> ended = feed(audio);
        DUNNOCK_TRY(ended);
        return finish(std::move(*ended));
    }

    /// Finds the times of known words, of which the config's `transcript_words` is the most.
    Result<Utterance> align(Audio audio, std::string_view transcript) {
        DUNNOCK_TRY(dunnock_asr_align(get(), transcript.data(), transcript.size()));
        DUNNOCK_TRY(feed(audio));
        DUNNOCK_TRY(dunnock_asr_finish(get()));
        return utterance();
    }

  private:
    Result<std::vector<Utterance>> finish(std::vector<Utterance> ended) {
        DUNNOCK_TRY(dunnock_asr_finish(get()));
        DUNNOCK_TRY(keep(ended));
        return ended;
    }

    Result<void> keep(std::vector<Utterance> &ended) const {
        Result<Utterance> last = utterance();
        if (last && !last->words.empty()) ended.push_back(std::move(*last));
        return last.error();
    }

    Result<void> sentence(uint32_t rank, std::string &text, dunnock_asr_result &facts) const {
        DUNNOCK_TRY(dunnock_asr_describe(get(), rank, &facts));
        auto write = [&](auto... out) { return dunnock_asr_text(get(), rank, out...); };
        return error_code(detail::read_text(text, 255, write));
    }

    Result<Utterance> utterance() const {
        Utterance best{};
        dunnock_asr_result facts;
        DUNNOCK_TRY(sentence(0, best.text, facts));
        best.score = facts.score;
        best.complete = facts.complete != 0;
        DUNNOCK_TRY(detail::read_words(best.words, [&](auto... out) { return dunnock_asr_words(get(), 0, out...); }));
        for (uint32_t rank = 1; rank < facts.sentences; rank++) {
            Alternative &other = best.alternatives.emplace_back();
            DUNNOCK_TRY(sentence(rank, other.text, facts));
            other.score = facts.score;
        }
        return best;
    }
};

/// Listens for commands, for keywords, or for a wake word and then a command.
class Listener : public detail::Object<Listener, dunnock_listener, dunnock_listener_config,
                                       dunnock_listener_config_default, detail::listener_size, detail::listener_init> {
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

    /// Takes more audio, and gives the events in it.
    Result<std::vector<Event>> feed(Audio audio) {
        std::vector<Event> events;
        auto read = [&](uint32_t kind) { return describe(kind, events.emplace_back()); };
        DUNNOCK_TRY(audio.feed(get(), dunnock_listener_feed, dunnock_listener_feed_f32, read));
        return events;
    }

    /// Ends the stream, and gives its last events. Reset before feeding again.
    Result<std::vector<Event>> finish() { return finish({}); }

    Result<void> reset() { return error_code(dunnock_listener_reset(get())); }

    /// The events of a whole recording.
    Result<std::vector<Event>> listen(Audio audio) {
        DUNNOCK_TRY(reset());
        Result<std::vector<Event>> events = feed(audio);
        DUNNOCK_TRY(events);
        return finish(std::move(*events));
    }

  private:
    Result<std::vector<Event>> finish(std::vector<Event> events) {
        for (uint32_t kind;;) {
            DUNNOCK_TRY(dunnock_listener_finish(get(), &kind));
            if (kind == DUNNOCK_EVENT_NONE) return events;
            DUNNOCK_TRY(describe(kind, events.emplace_back()));
        }
    }

    Result<void> describe(uint32_t kind, Event &event) const {
        dunnock_listener_result facts;
        DUNNOCK_TRY(dunnock_listener_describe(get(), &facts));
        event = {static_cast<EventKind>(kind), {}, {facts.intent, facts.intent_length}, {}, {}, facts.score};
        DUNNOCK_TRY(
            detail::read_text(event.text, 255, [&](auto... out) { return dunnock_listener_text(get(), out...); }));
        for (uint32_t index = 0; index < facts.slots; index++) {
            dunnock_slot slot;
            std::string value;
            auto write = [&](auto... out) { return dunnock_listener_slot(get(), index, &slot, out...); };
            DUNNOCK_TRY(detail::read_text(value, 15, write));
            event.slots.push_back({{slot.name, slot.name_length}, std::move(value), slot.first_word, slot.words});
        }
        return detail::read_words(event.words, [&](auto... out) { return dunnock_listener_words(get(), out...); });
    }
};

} // namespace dunnock
