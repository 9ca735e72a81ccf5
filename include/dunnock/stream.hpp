// What the speech engines share: their input, their results, and feeding a stream.
#pragma once

#include <algorithm>

#include "object.hpp"

namespace dunnock {

/// A view of mono samples: 16-bit, or floats whose full scale is 1.
struct Audio {
    Audio(const int16_t *samples, size_t count) : integers(samples), count(count) {}
    Audio(const float *samples, size_t count) : floats(samples), count(count) {}
    template <class Range, class = decltype(std::data(std::declval<const Range &>()))>
    Audio(const Range &samples) : Audio(std::data(samples), std::size(samples)) {}

    const int16_t *integers = nullptr;
    const float *floats = nullptr;
    size_t count;
};

/// A view of a CTC model's log-probabilities or logits, with a row for each frame.
struct Frames {
    const float *scores;
    size_t count, width;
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

struct Slot {
    std::string name, value;
    uint32_t first_word, words;
};

struct Utterance {
    std::string text;
    float score;
    std::vector<Word> words;
    /// The rest of the N-best list.
    std::vector<Alternative> alternatives;
    /// It ended on a whole sentence. An alignment that did not has failed.
    bool complete;
    /// From a CtcDecoder with a grammar.
    std::string intent;
    std::vector<Slot> slots;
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

namespace detail {

/// Calls `feed(done, &taken, &event)` until all is taken, and `read(event)` whenever it stops at an event.
template <class Feed, class Read> Result<void> feed_all(Feed feed, const char *if_refused, Read read) {
    for (size_t done = 0, taken;; done += taken) {
        uint32_t event;
        DUNNOCK_TRY(explain(feed(done, &taken, &event), DUNNOCK_ERROR_BAD_ARGUMENT, if_refused));
        if (event == 0) return {};
        DUNNOCK_TRY(read(event));
    }
}

/// The same for audio, which goes through one of two calls.
template <auto integers, auto floats, class Handle, class Read>
Result<void> feed_audio(Handle *handle, Audio audio, Read read) {
    auto feed = [&](size_t done, auto... out) {
        return audio.floats ? floats(handle, audio.floats + done, audio.count - done, out...)
                            : integers(handle, audio.integers + done, audio.count - done, out...);
    };
    return feed_all(feed, "floating-point samples must have a full scale of 1", read);
}

/// Reads the text that `write(arguments..., buffer, capacity, &length)` gives.
template <auto write, class... Arguments> Result<std::string> text_of(Arguments... arguments) {
    std::string text;
    DUNNOCK_TRY(read_text(text, 255, [&](auto... out) { return write(arguments..., out...); }));
    return text;
}

template <auto write, class... Arguments> Result<void> read_words(std::vector<Word> &words, Arguments... arguments) {
    std::vector<dunnock_asr_word> found;
    DUNNOCK_TRY(read_array(found, 64, [&](auto... out) { return write(arguments..., out...); }));
    for (const dunnock_asr_word &word : found)
        words.push_back({{word.text, word.length}, word.start_ms, word.end_ms, word.confidence});
    return {};
}

template <auto describe, auto text, auto words, class Handle>
Result<void> read_sentences(Utterance &best, Handle *handle) {
    for (uint32_t rank = 0, count = 1; rank < count; rank++) {
        dunnock_asr_result facts;
        DUNNOCK_TRY(describe(handle, rank, &facts));
        Result<std::string> sentence = text_of<text>(handle, rank);
        DUNNOCK_TRY(sentence);
        count = facts.sentences;
        if (rank > 0)
            best.alternatives.push_back({*sentence, facts.score});
        else
            best.text = *sentence, best.score = facts.score, best.complete = facts.complete != 0;
    }
    return read_words<words>(best.words, handle, 0u);
}

/// Fills the intent and the slots of an event or an utterance.
template <auto write, class Found, class Handle>
Result<void> read_command(Found &found, Handle *handle, const dunnock_listener_result &facts) {
    found.intent.assign(facts.intent, facts.intent_length);
    for (uint32_t index = 0; index < facts.slots; index++) {
        dunnock_slot slot;
        Result<std::string> value = text_of<write>(handle, index, &slot);
        DUNNOCK_TRY(value);
        found.slots.push_back({{slot.name, slot.name_length}, *value, slot.first_word, slot.words});
    }
    return {};
}

/// `Self` has `reset()`, `take(input, found)` and `end(found)`, of which the last two add to a list.
template <class Self, class Input, class Found> class Stream {
  public:
    /// Takes more input, and gives what ended in it.
    Result<std::vector<Found>> feed(Input input) { return run(false, &input, false); }

    /// Ends the stream, and gives what was still open. Reset before feeding again.
    Result<std::vector<Found>> finish() { return run(false, nullptr, true); }

  protected:
    Result<std::vector<Found>> whole(Input input) { return run(true, &input, true); }

    /// Keeps a result unless it has no words.
    static Result<void> keep(std::vector<Found> &found, Result<Found> last) {
        if (last && !last->words.empty()) found.push_back(std::move(*last));
        return last.outcome();
    }

  private:
    Result<std::vector<Found>> run(bool resets, const Input *input, bool ends) {
        Self &self = static_cast<Self &>(*this);
        std::vector<Found> found;
        if (resets) DUNNOCK_TRY(self.reset());
        if (input) DUNNOCK_TRY(self.take(*input, found));
        if (ends) DUNNOCK_TRY(self.end(found));
        return found;
    }
};

/// Aligns in `self` or, if the config's `room` is under `needed`, in a workspace of its own.
template <auto start, class Self, class Input, class Room>
Result<Utterance> align(Self &self, Room room, size_t needed, Input input, std::string_view transcript) {
    if (self.config().*room < needed) {
        typename Self::Config roomy = self.config();
        roomy.*room = static_cast<uint32_t>(needed);
        Result<Self> other = Self::create(self.model(), roomy);
        DUNNOCK_TRY(other);
        return align<start>(*other, room, needed, input, transcript);
    }
    DUNNOCK_TRY(start(self.get(), transcript.data(), transcript.size()));
    DUNNOCK_TRY(self.feed(input));
    DUNNOCK_TRY(self.finish());
    return self.result();
}

} // namespace detail
} // namespace dunnock
