// The fields of each result and config, from which the Python and Java bindings make their own types.
#pragma once

#include <tuple>

#include "dunnock.hpp"

namespace dunnock::binding {

/// `Shown` is the type that the other language sees.
template <class Shown, class Owner, class Member> struct Field {
    using Type = Shown;
    const char *name;
    Member Owner::*member;
};

template <class Shown, class Owner, class Member> constexpr auto shown_as(const char *name, Member Owner::*member) {
    return Field<Shown, Owner, Member>{name, member};
}

template <class T> struct Fields;

#define FIELD(name) shown_as<decltype(T::name)>(#name, &T::name)
#define FLAG(name) shown_as<bool>(#name, &T::name)
#define INDEX(name) shown_as<uint32_t>(#name, &T::name)
#define SCORING shown_as<bool>("fixed_point", &T::scoring)
#define FIELDS(Type, ...)                                                                                              \
    template <> struct Fields<Type> {                                                                                  \
        using T = Type;                                                                                                \
        static constexpr const char *name = #Type;                                                                     \
        static constexpr auto all = std::make_tuple(__VA_ARGS__);                                                      \
    }

static_assert(DUNNOCK_SCORING_FIXED == true && DUNNOCK_SCORING_F32 == false);

FIELDS(Prediction, FIELD(word), FIELD(score));
FIELDS(Phrase, INDEX(target_start), INDEX(target_end), INDEX(source_start), INDEX(source_end), FLAG(copied));
FIELDS(Translation, FIELD(text), FIELD(score), FIELD(phrases), FIELD(features));
FIELDS(Feature, FIELD(name), FIELD(weight));
FIELDS(Node, FIELD(label), FIELD(parent), FIELD(start), FIELD(end), FIELD(is_word), FIELD(is_unknown));
FIELDS(Parse, FIELD(tree), FIELD(score), FIELD(meaning), FIELD(nodes), FIELD(flat));
FIELDS(Path, FIELD(states), FIELD(score), FIELD(forced));
FIELDS(Posteriors, FIELD(probabilities), FIELD(likelihood));
FIELDS(Word, FIELD(text), FIELD(start_ms), FIELD(end_ms), FIELD(confidence));
FIELDS(Alternative, FIELD(text), FIELD(score));
FIELDS(Utterance, FIELD(text), FIELD(score), FIELD(words), FIELD(alternatives), FIELD(complete), FIELD(intent),
       FIELD(slots));
FIELDS(Interpretation, FIELD(transcript), FIELD(translation), FIELD(score), FIELD(words));
FIELDS(Slot, FIELD(name), FIELD(value), FIELD(first_word), FIELD(words));
FIELDS(Event, FIELD(kind), FIELD(text), FIELD(intent), FIELD(slots), FIELD(words), FIELD(score));

FIELDS(LanguageModel::Config, SCORING);
FIELDS(Translator::Config, SCORING, FIELD(beam), FIELD(nbest), FIELD(piece_words), FIELD(glossary_entries));
FIELDS(Parser::Config, SCORING, FIELD(search), FIELD(max_words), FIELD(max_bytes), FIELD(trees), FIELD(chart_bytes),
       FIELD(meaning_tokens), FIELD(beam), FLAG(tokenized), FLAG(counting));
FIELDS(Hmm::Config, SCORING, FIELD(window), FIELD(posterior_steps));
FIELDS(Recognizer::Config, SCORING, FIELD(sample_rate), FIELD(warm_up_ms), FIELD(end_silence_ms),
       FIELD(transcript_words), FIELD(nbest), FIELD(max_active), FIELD(lattice_nodes), FIELD(cache_bytes), FIELD(beam),
       FIELD(word_beam), FIELD(language_weight), FIELD(word_score), FIELD(silence_score), FIELD(noise_score));
FIELDS(Listener::Config, SCORING, FIELD(sample_rate), FIELD(sensitivity), FIELD(warm_up_ms), FIELD(end_silence_ms),
       FIELD(timeout_ms), FIELD(max_active));
FIELDS(Rescorer::Config, SCORING, FIELD(beam), FIELD(nbest), FIELD(piece_words), FIELD(glossary_entries),
       FIELD(max_words));
FIELDS(Transliterator::Config, SCORING);
FIELDS(CtcDecoder::Config, SCORING, FIELD(end_silence_ms), FIELD(nbest), FIELD(max_active), FIELD(lattice_nodes),
       FIELD(hot_word_bytes), FIELD(transcript_bytes), FIELD(beam), FIELD(token_beam), FIELD(language_weight),
       FIELD(word_score), FIELD(unknown_score), FIELD(hot_word_score), FIELD(sensitivity));
FIELDS(Interpreter::Config, SCORING, FIELD(sample_rate), FIELD(warm_up_ms), FIELD(end_silence_ms), FIELD(nbest),
       FIELD(max_active), FIELD(cache_bytes), FIELD(translation_beam), FIELD(glossary_entries),
       FIELD(translation_weight));

#undef FIELD
#undef FLAG
#undef INDEX
#undef SCORING
#undef FIELDS

template <class T, class Visit> void for_each_field(Visit visit) {
    std::apply([&](auto... fields) { (visit(fields), ...); }, Fields<T>::all);
}

} // namespace dunnock::binding
