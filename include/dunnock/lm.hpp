// N-gram models.
#pragma once

#include <algorithm>

#include "object.hpp"

namespace dunnock {

struct Prediction {
    std::string word;
    float score;
};

/// Scores are natural logarithms. Threads may share one.
class LanguageModel : public detail::Object<LanguageModel, dunnock_lm, dunnock_lm_config, dunnock_lm_config_default,
                                            dunnock_lm_size, dunnock_lm_init> {
  public:
    /// `State{}` has no context.
    using State = dunnock_lm_state;
    using WordScore = dunnock_lm_word_score;
    using TextScore = dunnock_lm_text_score;

    Result<uint32_t> order() const {
        uint32_t order;
        DUNNOCK_TRY(dunnock_lm_info(get(), &order, nullptr));
        return order;
    }

    Result<uint32_t> vocabulary_size() const {
        uint32_t words;
        DUNNOCK_TRY(dunnock_lm_info(get(), nullptr, &words));
        return words;
    }

    /// The id of a word, or DUNNOCK_LM_UNKNOWN.
    Result<uint32_t> id(std::string_view word) const {
        uint32_t id;
        DUNNOCK_TRY(dunnock_lm_id(get(), word.data(), word.size(), &id));
        return id;
    }

    Result<std::string> word(uint32_t id) const {
        std::string word;
        DUNNOCK_TRY(detail::read_text(word, 15, [&](auto... out) { return dunnock_lm_word(get(), id, out...); }));
        return word;
    }

    /// The state at the start of a sentence.
    Result<State> begin() const {
        State state;
        DUNNOCK_TRY(dunnock_lm_begin(get(), &state));
        return state;
    }

    /// Scores a word and moves `state` past it.
    Result<WordScore> advance(State &state, uint32_t id) const {
        WordScore score;
        DUNNOCK_TRY(dunnock_lm_advance(get(), &state, id, &score));
        return score;
    }

    /// The same for many words, and much faster. A new sentence begins after each DUNNOCK_LM_END.
    Result<void> score_ids(State &state, Span<const uint32_t> ids, Span<WordScore> scores) const {
        if (scores.size() < ids.size()) return error_code(DUNNOCK_ERROR_SHORT_BUFFER);
        return error_code(dunnock_lm_score_ids(get(), &state, ids.data(), ids.size(), scores.data()));
    }

    /// The same, for just the scores.
    Result<void> score_ids(State &state, Span<const uint32_t> ids, Span<float> scores) const {
        if (scores.size() < ids.size()) return error_code(DUNNOCK_ERROR_SHORT_BUFFER);
        WordScore block[1024];
        for (size_t done = 0, count; done < ids.size(); done += count) {
            count = std::min(std::size(block), ids.size() - done);
            DUNNOCK_TRY(dunnock_lm_score_ids(get(), &state, ids.data() + done, count, block));
            for (size_t index = 0; index < count; index++) scores.data()[done + index] = block[index].score;
        }
        return {};
    }

    /// Scores a whole sentence with its end or, given a state, just the words, and moves the state past them.
    Result<TextScore> score(std::string_view text, State *state = nullptr) const {
        TextScore score;
        DUNNOCK_TRY(dunnock_lm_score_text(get(), state, text.data(), text.size(), &score));
        return score;
    }

    /// The likeliest words after `state` that start with `prefix`.
    Result<std::vector<Prediction>> predict(const State &state, std::string_view prefix = {}, size_t count = 3) const {
        Result<uint32_t> words = vocabulary_size();
        DUNNOCK_TRY(words);
        std::vector<dunnock_lm_prediction> found(std::min<size_t>(count, *words));
        DUNNOCK_TRY(
            dunnock_lm_predict(get(), &state, prefix.data(), prefix.size(), found.data(), found.size(), &count));
        std::vector<Prediction> predictions;
        for (const dunnock_lm_prediction &prediction : Span<dunnock_lm_prediction>(found.data(), count)) {
            Result<std::string> spelling = word(prediction.word);
            DUNNOCK_TRY(spelling);
            predictions.push_back({std::move(*spelling), prediction.score});
        }
        return predictions;
    }

    /// The same after `context`, the words of the sentence so far.
    Result<std::vector<Prediction>> predict(std::string_view context, std::string_view prefix = {},
                                            size_t count = 3) const {
        Result<State> state = begin();
        DUNNOCK_TRY(state);
        DUNNOCK_TRY(score(context, &*state));
        return predict(*state, prefix, count);
    }
};

} // namespace dunnock
