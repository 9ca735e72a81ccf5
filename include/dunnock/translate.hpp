// Translation.
#pragma once

#include "object.hpp"

namespace dunnock {

using Phrase = dunnock_phrase;

struct Translation {
    std::string text;
    float score;
    std::vector<Phrase> phrases;
    /// In the order of `Translator::features`.
    std::vector<float> features;
};

struct Feature {
    std::string name;
    float weight;
};

class Translator
    : public detail::Object<Translator, dunnock_translator, dunnock_translator_config,
                            dunnock_translator_config_default, dunnock_translator_size, dunnock_translator_init> {
  public:
    Result<std::string> translate(std::string_view text) {
        std::string translation;
        DUNNOCK_TRY(detail::read_text(translation, room_for(text), [&](auto... out) {
            return dunnock_translate(get(), text.data(), text.size(), out...);
        }));
        return translation;
    }

    /// Translates into the caller's buffer, without allocating.
    Result<std::string_view> translate(std::string_view text, Span<char> buffer) {
        size_t length;
        DUNNOCK_TRY(dunnock_translate(get(), text.data(), text.size(), buffer.data(), buffer.size(), &length));
        return std::string_view(buffer.data(), length);
    }

    /// Up to the config's `nbest` translations, best first, with their phrases and features.
    Result<std::vector<Translation>> nbest(std::string_view text) {
        return translations(
            text, [&](auto... out) { return dunnock_translate_nbest(get(), text.data(), text.size(), out...); });
    }

    /// Sets phrases that must be translated in a given way: lines of source, tab, target.
    Result<void> set_glossary(std::string_view entries) {
        return glossary_.set(get(), dunnock_translator_set_glossary, entries);
    }

    Result<std::vector<Feature>> features() const {
        std::vector<Feature> features;
        const char *name;
        size_t length;
        float weight;
        int32_t status;
        while ((status = dunnock_translator_feature(get(), features.size(), &name, &length, &weight)) == DUNNOCK_OK)
            features.push_back({{name, length}, weight});
        if (status != DUNNOCK_ERROR_BAD_ARGUMENT) return error_code(status);
        return features;
    }

  private:
    /// Enough that a second search is rare.
    static size_t room_for(std::string_view text) { return 4 * text.size() + 64; }

    /// Calls `search(places, capacity, &count)`, and again if a translation did not fit.
    template <class Search> Result<std::vector<Translation>> translations(std::string_view text, Search search) {
        std::vector<Translation> found(config().nbest);
        std::vector<dunnock_translation> places(found.size());
        for (dunnock_translation &place : places) {
            place.text_length = room_for(text);
            place.phrase_count = text.size() / 3 + 8;
        }
        size_t count;
        int32_t status;
        do {
            for (size_t rank = 0; rank < found.size(); rank++) lend(found[rank], places[rank]);
            status = search(places.data(), places.size(), &count);
        } while (status == DUNNOCK_ERROR_SHORT_BUFFER);
        DUNNOCK_TRY(status);
        found.resize(count);
        for (size_t rank = 0; rank < count; rank++) {
            dunnock_translation &place = places[rank];
            found[rank].text.resize(place.text_length);
            found[rank].phrases.resize(place.phrase_count);
            found[rank].score = place.score;
            found[rank].features.assign(place.features, place.features + place.feature_count);
        }
        return found;
    }

    static void lend(Translation &translation, dunnock_translation &place) {
        translation.text.resize(place.text_length);
        translation.phrases.resize(place.phrase_count);
        place.text = translation.text.data();
        place.text_capacity = translation.text.size() + 1;
        place.phrases = translation.phrases.data();
        place.phrase_capacity = translation.phrases.size();
    }

    friend class Rescorer;
    detail::Glossary glossary_;
};

/// Translates with a model that has a rescorer, which chooses among each sentence's best translations.
class Rescorer {
    struct Judge : detail::Object<Judge, dunnock_rescorer, dunnock_rescorer_config, dunnock_rescorer_config_default,
                                  dunnock_rescorer_size, dunnock_rescorer_init> {};

  public:
    struct Config : Translator::Config {
        Config() { nbest = 100; }
        uint32_t max_words = Judge::Config().max_words;
    };

    static Result<Rescorer> create(const Model &model, const Config &config = {}) {
        Judge::Config judging;
        judging.max_words = config.max_words;
        Result<Judge> judge = Judge::create(model, judging);
        DUNNOCK_TRY(judge);
        Result<Translator> translator = Translator::create(model, config);
        DUNNOCK_TRY(translator);
        return Rescorer(std::move(*judge), std::move(*translator));
    }

    Result<std::string> translate(std::string_view text) {
        std::string translation;
        DUNNOCK_TRY(detail::read_text(translation, Translator::room_for(text), [&](auto... out) {
            return dunnock_rescorer_translate(judge_.get(), translator_.get(), text.data(), text.size(), out...);
        }));
        return translation;
    }

    /// The decoder's own list, to be given to `score`.
    Result<std::vector<Translation>> nbest(std::string_view text) { return translator_.nbest(text); }

    Result<void> set_glossary(std::string_view entries) { return translator_.set_glossary(entries); }

    /// The new score of an entry of that list. `scores` are the caller's own: none, or those it was tuned with.
    Result<float> score(std::string_view source, std::string_view text, float decoder_score,
                        Span<const float> scores = {}) {
        float score;
        DUNNOCK_TRY(dunnock_rescorer_set_source(judge_.get(), source.data(), source.size()));
        int32_t status = dunnock_rescorer_score(judge_.get(), text.data(), text.size(), decoder_score, scores.data(),
                                                scores.size(), &score);
        DUNNOCK_TRY(
            detail::explain(status, DUNNOCK_ERROR_BAD_ARGUMENT, "the model was tuned with another number of scores"));
        return score;
    }

  private:
    Rescorer(Judge judge, Translator translator) : judge_(std::move(judge)), translator_(std::move(translator)) {}

    Judge judge_;
    Translator translator_;
};

class Transliterator : public detail::Object<Transliterator, dunnock_transliterator, dunnock_transliterator_config,
                                             dunnock_transliterator_config_default, dunnock_transliterator_size,
                                             dunnock_transliterator_init> {
  public:
    /// One word in the other script, or as phones between spaces.
    Result<std::string> transliterate(std::string_view word) {
        std::string spelling;
        auto write = [&](auto... out) { return dunnock_transliterate(get(), word.data(), word.size(), out...); };
        DUNNOCK_TRY(detail::read_text(spelling, 255, write));
        return spelling;
    }
};

} // namespace dunnock
