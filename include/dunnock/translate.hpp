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
        std::vector<char> kept(entries.begin(), entries.end());
        int32_t status = dunnock_translator_set_glossary(get(), kept.data(), kept.size());
        glossary_.swap(kept);
        return error_code(status);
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

    /// The library borrows it. Unlike a string's, its bytes stay put when the translator moves.
    std::vector<char> glossary_;
};

} // namespace dunnock
