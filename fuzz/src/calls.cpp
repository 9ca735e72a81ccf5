// Makes any sequence of C calls, with any settings and arguments that the header allows, on the conformance models.
// Each buffer is allocated at its exact size, so that AddressSanitizer sees a step past it.
#include <algorithm>
#include <filesystem>
#include <functional>
#include <tuple>

#include "dunnock.hpp"

namespace {

constexpr size_t MOST_WORKSPACE = 32 << 20;
const char *const WORDS[] = {
    "the ",      "wumpus ", "is ", "dead ", "John ", "loves ",     "Mary",    "I would like ",
    "Where is ", "w1 ",     "w2 ", "name",  "A B ",  ". ",         "?",       "\"",
    "\t",        "\n",      "é",   "🐦",    "7:45 ", "www.a.b/c ", "Москва ", "she sees a bird ",
    "go ",       "Шуба"};

/// Draws arguments from the fuzzer's bytes, and owns them until the sequence ends.
class Input {
  public:
    Input(const uint8_t *bytes, size_t length) : next_(bytes), end_(bytes + length) {}

    bool empty() const { return next_ == end_; }
    uint8_t byte() { return empty() ? 0 : *next_++; }

    uint32_t number() {
        uint32_t value = byte();
        if (value >= 224)
            for (uint32_t more = 1 + value % 4; more > 0; more--) value = value << 8 | byte();
        return value;
    }

    template <class T> T *room(size_t count) {
        kept_.emplace_back(std::calloc(count, sizeof(T)), std::free);
        return static_cast<T *>(kept_.back().get());
    }

    /// An array to read, whose length is left in `count`.
    template <class T> const T *filled() {
        std::vector<T> values;
        for (int pieces = byte() % 32; pieces > 0; pieces--) extend(values);
        count = values.size();
        T *copy = room<T>(count);
        std::copy(values.begin(), values.end(), copy);
        return copy;
    }

    /// An array to write, whose length is left in `count`.
    template <class T> T *blank() { return room<T>(count = byte() % 4 == 0 ? byte() % 4 : number() % 4096); }

    /// The length of the last array.
    size_t count = 0;

  private:
    void extend(std::vector<char> &text) {
        uint8_t choice = byte();
        std::string_view word = WORDS[choice % std::size(WORDS)];
        if (choice < 200)
            text.insert(text.end(), word.begin(), word.end());
        else
            text.push_back(static_cast<char>(byte()));
    }

    void extend(std::vector<uint32_t> &ids) { ids.push_back(number()); }

    void extend(std::vector<int16_t> &samples) {
        uint32_t pitch = byte() * 131u, volume = 1u << byte() % 17;
        for (uint32_t time = 0, length = byte() * 4u; time < length; time++)
            samples.push_back(static_cast<int16_t>(time * pitch % volume));
    }

    void extend(std::vector<float> &values) {
        uint32_t bits = number(), run = 1u << byte() % 8;
        float value = static_cast<float>(bits) / -64;
        if (bits > 255) std::memcpy(&value, &bits, sizeof value);
        for (uint32_t index = 0; index < run; index++) values.push_back(index % 5 == 0 ? value : value / 2);
    }

    const uint8_t *next_, *end_;
    std::vector<std::unique_ptr<void, decltype(&std::free)>> kept_;
};

dunnock_hmm_input observations(Input &input, const dunnock_hmm *hmm) {
    size_t states = 1, dimensions = 1;
    dunnock_hmm_shape(hmm, &states, &dimensions);
    uint32_t kind = input.byte() % 4;
    const void *values =
        kind == DUNNOCK_HMM_SYMBOLS ? static_cast<const void *>(input.filled<uint32_t>()) : input.filled<float>();
    size_t width = kind == DUNNOCK_HMM_SYMBOLS  ? 1
                   : kind == DUNNOCK_HMM_SCORES ? states
                                                : std::max<size_t>(dimensions, 1);
    return {kind, values, input.count / width};
}

dunnock_translation *translations(Input &input) {
    size_t count = input.byte() % 5;
    auto *places = input.room<dunnock_translation>(count);
    for (dunnock_translation &place : dunnock::Span<dunnock_translation>(places, count)) {
        place.text = input.blank<char>(), place.text_capacity = input.count;
        if (input.byte() % 2) place.phrases = input.blank<dunnock_phrase>(), place.phrase_capacity = input.count;
    }
    return input.count = count, places;
}

const dunnock_list_entry *entries(Input &input) {
    size_t count = input.byte() % 4;
    auto *all = input.room<dunnock_list_entry>(count);
    for (dunnock_list_entry &entry : dunnock::Span<dunnock_list_entry>(all, count)) {
        entry.list = "name", entry.list_length = 4;
        entry.text = input.filled<char>(), entry.text_length = input.count;
        entry.phones = input.filled<char>(), entry.phones_length = input.count;
    }
    return input.count = count, all;
}

/// An argument of type `T`, given the types beside it: a `size_t` after a pointer is that array's length.
template <class Before, class T, class After> T argument(Input &input, void *handle) {
    using Item = std::remove_const_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_same_v<T, size_t>) {
        return std::is_pointer_v<Before> ? input.count : input.number();
    } else if constexpr (std::is_arithmetic_v<T>) {
        return static_cast<T>(input.number());
    } else if constexpr (std::is_same_v<Item, dunnock_hmm_input>) {
        return &(*input.room<Item>(1) = observations(input, static_cast<dunnock_hmm *>(handle)));
    } else if constexpr (std::is_same_v<Item, dunnock_translation>) {
        return translations(input);
    } else if constexpr (std::is_same_v<Item, dunnock_list_entry>) {
        return entries(input);
    } else if constexpr (std::is_same_v<Item, dunnock_lm_state>) {
        Item *state = input.room<Item>(1);
        for (int node = 0, used = input.byte() % 9; node < used; node++) state->nodes[node] = input.number();
        return state;
    } else if constexpr (!std::is_same_v<After, size_t>) {
        // One result, or one for each item of the array before.
        return input.byte() == 255
                   ? nullptr
                   : input.room<Item>(std::is_same_v<Item, dunnock_lm_word_score> ? input.count + 1 : 1);
    } else if constexpr (std::is_const_v<std::remove_pointer_t<T>>) {
        return input.filled<Item>();
    } else {
        return input.blank<Item>();
    }
}

template <class... Types, size_t... index> auto arguments(Input &input, void *handle, std::index_sequence<index...>) {
    using Padded = std::tuple<int, Types..., int>;
    (void)input, (void)handle;
    // Braces fix the order of evaluation.
    return std::tuple<Types...>{
        argument<std::tuple_element_t<index, Padded>, Types, std::tuple_element_t<index + 2, Padded>>(input,
                                                                                                      handle)...};
}

using Call = std::function<void(Input &, void *)>;

template <class Handle, class... Types> Call call(int32_t (*function)(Handle *, Types...)) {
    return [function](Input &input, void *handle) {
        auto drawn = arguments<Types...>(input, handle, std::index_sequence_for<Types...>());
        std::apply([&](Types... values) { function(static_cast<Handle *>(handle), values...); }, drawn);
    };
}

/// Changes some fields of the default config, builds the object in a workspace of any alignment, and makes calls.
template <class Config, class Size, class Handle, class... More, class... Functions>
void exercise(Input &input, const dunnock_model *model, int32_t (*defaults)(Config *, size_t), Size size,
              int32_t (*init)(void *, size_t, const dunnock_model *, const Config *, More...), Handle *handle,
              Functions... functions) {
    Config config;
    defaults(&config, sizeof config);
    for (int changes = input.byte() % 8; changes > 0; changes--) {
        uint32_t value = input.number();
        std::memcpy(reinterpret_cast<char *>(&config) + 4 + input.byte() % (sizeof config / 4 - 1) * 4, &value, 4);
    }
    auto build = [&](auto... lists) {
        size_t bytes, offset = input.byte() % 8;
        if (size(model, &config, lists..., &bytes) != DUNNOCK_OK || bytes > MOST_WORKSPACE) return;
        bytes -= input.byte() == 255;
        init(input.room<char>(offset + bytes) + offset, bytes, model, &config, lists..., &handle);
    };
    if constexpr (sizeof...(More) == 1)
        build();
    else
        std::apply(build, arguments<const dunnock_list_entry *, size_t>(input, nullptr, std::make_index_sequence<2>()));
    static const Call calls[] = {call(functions)...};
    for (int left = handle ? 24 : 1; left > 0 && !input.empty(); left--)
        calls[input.byte() % std::size(calls)](input, handle);
}

int32_t feed_frames(dunnock_ctc *ctc, const float *scores, size_t count, uint32_t odd_width, size_t *taken,
                    uint32_t *ended) {
    size_t width = odd_width > 200 ? odd_width - 200 : 29;
    return dunnock_ctc_feed(ctc, scores, count / width, width, taken, ended);
}

std::vector<dunnock::Model> load_models() {
    std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(std::getenv("MODELS")), {});
    std::sort(paths.begin(), paths.end());
    std::vector<dunnock::Model> models;
    for (const auto &path : paths)
        if (path.extension() == ".dnk") models.push_back(*dunnock::Model::load(path));
    return models;
}

} // namespace

#define ENGINE(T, ...)                                                                                                 \
    exercise(input, model, dunnock_##T##_config_default, dunnock_##T##_size, dunnock_##T##_init,                       \
             static_cast<dunnock_##T *>(nullptr), __VA_ARGS__)

extern "C" void fuzz_calls(const uint8_t *bytes, size_t length) {
    static const std::vector<dunnock::Model> models = load_models();
    Input input(bytes, length);
    const dunnock_model *model = models[input.byte() % models.size()].get();
    switch (input.byte() % 10) {
    case 0:
        return ENGINE(lm, dunnock_lm_info, dunnock_lm_id, dunnock_lm_word, dunnock_lm_begin, dunnock_lm_advance,
                      dunnock_lm_score_ids, dunnock_lm_score_text, dunnock_lm_predict);
    case 1:
        return ENGINE(translator, dunnock_translator_set_glossary, dunnock_translate, dunnock_translate_nbest,
                      dunnock_translator_feature);
    case 2:
        return ENGINE(parser, dunnock_parser_parse, dunnock_parser_next, dunnock_parser_nodes, dunnock_parser_tree,
                      dunnock_parser_meaning, dunnock_parser_pieces, dunnock_parser_probability, dunnock_parser_count);
    case 3:
        return ENGINE(hmm, dunnock_hmm_shape, dunnock_hmm_symbol, dunnock_hmm_state_name, dunnock_hmm_decode,
                      dunnock_hmm_feed, dunnock_hmm_partial, dunnock_hmm_finish, dunnock_hmm_reset,
                      dunnock_hmm_posteriors);
    case 4:
        return ENGINE(asr, dunnock_asr_feed, dunnock_asr_feed_f32, dunnock_asr_finish, dunnock_asr_reset,
                      dunnock_asr_align, dunnock_asr_partial, dunnock_asr_text, dunnock_asr_words,
                      dunnock_asr_describe);
    case 5:
        return ENGINE(listener, dunnock_listener_feed, dunnock_listener_feed_f32, dunnock_listener_finish,
                      dunnock_listener_reset, dunnock_listener_describe, dunnock_listener_text, dunnock_listener_words,
                      dunnock_listener_slot);
    case 6:
        return ENGINE(rescorer, dunnock_rescorer_set_source, dunnock_rescorer_score, dunnock_rescorer_score_count);
    case 7:
        return ENGINE(transliterator, dunnock_transliterate);
    case 8:
        return ENGINE(ctc, feed_frames, dunnock_ctc_set_hot_words, dunnock_ctc_finish, dunnock_ctc_reset,
                      dunnock_ctc_align, dunnock_ctc_partial, dunnock_ctc_text, dunnock_ctc_words, dunnock_ctc_describe,
                      dunnock_ctc_command, dunnock_ctc_slot);
    case 9:
        return ENGINE(interpreter, dunnock_interpreter_set_glossary, dunnock_interpreter_feed,
                      dunnock_interpreter_feed_f32, dunnock_interpreter_finish, dunnock_interpreter_reset,
                      dunnock_interpreter_partial, dunnock_interpreter_transcript, dunnock_interpreter_translation,
                      dunnock_interpreter_words, dunnock_interpreter_describe);
    }
}
