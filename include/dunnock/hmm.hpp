// Hidden Markov models.
#pragma once

#include <limits>

#include "object.hpp"

namespace dunnock {

/// A view of a sequence's values, step after step.
struct Observations {
    static Observations symbols(Span<const uint32_t> all) { return {DUNNOCK_HMM_SYMBOLS, all.data(), all.size()}; }
    static Observations vectors(Span<const float> all) { return {DUNNOCK_HMM_VECTORS, all.data(), all.size()}; }
    /// A log-likelihood for each state.
    static Observations scores(Span<const float> all) { return {DUNNOCK_HMM_SCORES, all.data(), all.size()}; }

    uint32_t kind;
    const void *values;
    size_t count;
};

struct Path {
    std::vector<uint32_t> states;
    /// Minus infinity if no path is possible.
    double score;
    /// How often a full window forced a choice. If never, the path is the best one.
    uint32_t forced;
};

struct Posteriors {
    /// For each step, the probability of each state.
    std::vector<float> probabilities;
    double likelihood;
};

class Hmm : public detail::Object<Hmm, dunnock_hmm, dunnock_hmm_config, dunnock_hmm_config_default, dunnock_hmm_size,
                                  dunnock_hmm_init> {
  public:
    /// The values in each step of a kind of observation. It is 0 for vectors if the model takes none.
    Result<size_t> width(uint32_t kind) const {
        size_t states, dimensions;
        DUNNOCK_TRY(dunnock_hmm_shape(get(), &states, &dimensions));
        return kind == DUNNOCK_HMM_SYMBOLS ? 1 : kind == DUNNOCK_HMM_SCORES ? states : dimensions;
    }

    Result<size_t> states() const { return width(DUNNOCK_HMM_SCORES); }
    Result<size_t> dimensions() const { return width(DUNNOCK_HMM_VECTORS); }

    Result<uint32_t> symbol(std::string_view word) const {
        uint32_t symbol;
        DUNNOCK_TRY(dunnock_hmm_symbol(get(), word.data(), word.size(), &symbol));
        return symbol;
    }

    Result<std::string> state_name(uint32_t state) const {
        std::string name;
        auto write = [&](auto... out) { return dunnock_hmm_state_name(get(), state, out...); };
        DUNNOCK_TRY(detail::read_text(name, 15, write));
        return name;
    }

    /// The best path of a whole sequence.
    Result<Path> decode(Observations observations) {
        Result<dunnock_hmm_input> input = to_input(observations);
        DUNNOCK_TRY(input);
        return path(input->steps, [&](auto... out) { return dunnock_hmm_decode(get(), &*input, out...); });
    }

    /// The name of each word's state on the best path. It is empty if no path is possible.
    Result<std::vector<std::string>> tag(const std::vector<std::string> &words) {
        std::vector<uint32_t> symbols;
        for (const std::string &word : words)
            DUNNOCK_TRY(dunnock_hmm_symbol(get(), word.data(), word.size(), &symbols.emplace_back()));
        Result<Path> best = decode(Observations::symbols(symbols));
        DUNNOCK_TRY(best);
        std::vector<std::string> names;
        if (best->score == impossible) return names;
        for (uint32_t state : best->states) {
            Result<std::string> name = state_name(state);
            DUNNOCK_TRY(name);
            names.push_back(std::move(*name));
        }
        return names;
    }

    /// Goes on with a stream, and gives the states that are now decided.
    Result<std::vector<uint32_t>> feed(Observations observations) {
        Result<dunnock_hmm_input> input = to_input(observations);
        DUNNOCK_TRY(input);
        std::vector<uint32_t> states;
        auto write = [&](auto... out) { return dunnock_hmm_feed(get(), &*input, out...); };
        DUNNOCK_TRY(detail::read_array(states, input->steps + config().window / 2, write));
        return states;
    }

    /// The best guess at the stream's undecided steps.
    Result<Path> partial() {
        return path(config().window, [&](auto... out) { return dunnock_hmm_partial(get(), out...); });
    }

    /// Ends the stream, and gives its remaining steps and the score of the whole.
    Result<Path> finish() {
        return path(config().window, [&](auto... out) { return dunnock_hmm_finish(get(), out...); });
    }

    Result<void> reset() { return error_code(dunnock_hmm_reset(get())); }

    /// The log-likelihood over all paths.
    Result<double> likelihood(Observations observations) {
        Result<Posteriors> sum = forward_backward(observations, 0);
        DUNNOCK_TRY(sum);
        return sum->likelihood;
    }

    /// A sequence longer than the config's `posterior_steps` gets a workspace of its own.
    Result<Posteriors> posteriors(Observations observations) {
        Result<size_t> count = states();
        DUNNOCK_TRY(count);
        return forward_backward(observations, *count);
    }

  private:
    static constexpr double impossible = -std::numeric_limits<double>::infinity();

    static double exact(const dunnock_hmm_result &result) {
        return result.score == impossible ? impossible : static_cast<double>(result.exact_score) / 65536;
    }

    Result<dunnock_hmm_input> to_input(Observations observations) const {
        Result<size_t> values = width(observations.kind);
        DUNNOCK_TRY(values);
        if (*values == 0) return error_code(DUNNOCK_ERROR_WRONG_KIND);
        if (observations.count % *values != 0) return error_code(DUNNOCK_ERROR_BAD_ARGUMENT);
        return dunnock_hmm_input{observations.kind, observations.values, observations.count / *values};
    }

    template <class Write> static Result<Path> path(size_t steps, Write write) {
        std::vector<uint32_t> states(steps);
        dunnock_hmm_result result;
        DUNNOCK_TRY(write(states.data(), states.size(), &result));
        states.resize(result.steps);
        return Path{std::move(states), exact(result), result.forced};
    }

    Result<Posteriors> forward_backward(Observations observations, size_t columns) {
        Result<dunnock_hmm_input> input = to_input(observations);
        DUNNOCK_TRY(input);
        if (columns > 0 && input->steps > config().posterior_steps) {
            if (input->steps > UINT32_MAX) return error_code(DUNNOCK_ERROR_PAST_LIMIT);
            Config roomy = config();
            roomy.posterior_steps = static_cast<uint32_t>(input->steps);
            Result<Hmm> other = create(model(), roomy);
            DUNNOCK_TRY(other);
            return other->forward_backward(observations, columns);
        }
        std::vector<float> table(input->steps * columns);
        dunnock_hmm_result result;
        DUNNOCK_TRY(dunnock_hmm_posteriors(get(), &*input, table.data(), table.size(), &result));
        return Posteriors{std::move(table), exact(result)};
    }
};

} // namespace dunnock
