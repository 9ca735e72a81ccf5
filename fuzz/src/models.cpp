// Opens any bytes as a model, with no checksum, and uses every engine that takes them.
// With MUTATE defined it is a program that does so for seeded damage to the files that it is given.
#include <fstream>
#include <random>

#include "dunnock.hpp"

using namespace dunnock;

namespace {

/// Results may be errors. Only a crash or a hang is a fault.
template <class... Results> void ignore(const Results &...) {}

template <class T, class Use, class... More>
void with(const Model &model, typename T::Config config, Use use, const More &...more) {
    static std::vector<unsigned char> workspace(16 << 20);
    if (Result<T> object = T::create_in(workspace, model, config, more...)) use(*object);
}

template <class T> typename T::Config scored(uint32_t scoring) {
    typename T::Config config;
    config.scoring = scoring;
    return config;
}

std::vector<int16_t> tones() {
    std::vector<int16_t> samples(9000);
    for (size_t time = 0; time < samples.size(); time++)
        samples[time] = static_cast<int16_t>(time < 2000 ? time * 7 % 23 : time * (900 + time / 1500 * 700) % 9000);
    return samples;
}

/// Scores for a blank, a space and 27 letters.
std::vector<float> letters(std::string_view text) {
    std::vector<float> scores;
    for (char letter : text)
        for (int token = 0; token < 29; token++)
            scores.push_back(token == (letter == '_'   ? 0
                                       : letter == '|' ? 1
                                                       : letter - 'a' + 2)
                                 ? 0.f
                                 : -3.f - (token + letter) % 7);
    return scores;
}

void use_text(const Model &model, uint32_t scoring) {
    const char *text = "I would like the wumpus, Zoë Smith. Where is it? Москва 7:45";
    with<LanguageModel>(model, scored<LanguageModel>(scoring), [&](LanguageModel &lm) {
        ignore(lm.score(text), lm.predict("I would"), lm.predict("", "wh"));
    });
    auto translation = scored<Translator>(scoring);
    translation.nbest = 3;
    with<Translator>(model, translation, [&](Translator &translator) {
        ignore(translator.set_glossary("the\tle"), translator.translate(text), translator.nbest(text),
               translator.features());
    });
    with<Transliterator>(model, scored<Transliterator>(scoring),
                         [](Transliterator &speller) { ignore(speller.transliterate("Чашеку")); });
    auto rescoring = scored<Rescorer>(scoring);
    rescoring.nbest = 4;
    if (Result<Rescorer> rescorer = Rescorer::create(model, rescoring))
        ignore(rescorer->translate("I do not see (Шуба)."));
    auto parsing = scored<Parser>(scoring);
    parsing.trees = 3, parsing.max_words = 10, parsing.counting = 1;
    with<Parser>(model, parsing, [](Parser &parser) {
        for (auto sentence : {"the wumpus is dead", "John loves them", "she sees a small dunnock ."})
            ignore(parser.parse_all(sentence), parser.pieces(sentence), parser.probability(sentence),
                   parser.count(sentence));
    });
    parsing.trees = 1, parsing.max_words = 18, parsing.counting = 0;
    with<Parser>(model, parsing, [](Parser &parser) {
        ignore(parser.parse_all("the wumpus is dead John loves them"));
        ignore(parser.parse_all("the wumpus is dead John loves them the wumpus is dead John loves them the dead wumpus"));
    });
}

void use_hmm(const Model &model, uint32_t scoring) {
    auto config = scored<Hmm>(scoring);
    config.window = 4, config.posterior_steps = 12;
    with<Hmm>(model, config, [](Hmm &hmm) {
        const float values[] = {0, 1, 2, -1, -2, 0, 3, 1, 0, 0, -9, 1};
        for (Observations steps : {Observations::vectors(values), Observations::scores(values)})
            ignore(hmm.decode(steps), hmm.posteriors(steps), hmm.feed(steps), hmm.partial(), hmm.finish());
        ignore(hmm.tag({"the", "Dunnock", "sings", "7", "."}));
    });
}

void use_speech(const Model &model, uint32_t scoring) {
    static const std::vector<int16_t> samples = tones();
    auto dictation = scored<Recognizer>(scoring);
    dictation.nbest = 3, dictation.transcript_words = 4, dictation.cache_bytes = 64 << 10, dictation.max_active = 200;
    with<Recognizer>(model, dictation, [](Recognizer &recognizer) {
        ignore(recognizer.feed(samples), recognizer.partial(), recognizer.finish(), recognizer.align(samples, "w1 w2"));
    });
    auto interpreting = scored<Interpreter>(scoring);
    interpreting.cache_bytes = 64 << 10, interpreting.max_active = 200;
    with<Interpreter>(model, interpreting, [](Interpreter &interpreter) { ignore(interpreter.interpret(samples)); });
    auto decoding = scored<CtcDecoder>(scoring);
    decoding.nbest = 3, decoding.transcript_bytes = 64;
    with<CtcDecoder>(model, decoding, [](CtcDecoder &decoder) {
        static const std::vector<float> scores = letters("__go|forwad|t_e_n|meters_");
        Frames frames{scores.data(), scores.size() / 29, 29};
        ignore(decoder.set_hot_words("ten men\nzed"), decoder.decode(frames), decoder.align(frames, "go forward"));
    });
    auto commands = scored<Listener>(scoring);
    commands.sensitivity = 1;
    Listener::Lists lists = {{"name", "w4 w5", ""}, {"name", "Zoë", "A B C"}};
    with<Listener>(model, commands, [](Listener &listener) { ignore(listener.listen(samples)); }, lists);
}

} // namespace

extern "C" void fuzz_models(const uint8_t *bytes, size_t length) {
    Result<Model> model = Model::borrow(bytes, length, {}, Checksum::skip);
    if (!model) return;
    for (uint32_t scoring : {DUNNOCK_SCORING_F32, DUNNOCK_SCORING_FIXED})
        for (auto use : {use_text, use_hmm, use_speech}) use(*model, scoring);
}

#ifdef MUTATE
int main(int, char **argv) {
    while (*++argv) {
        std::ifstream file(*argv, std::ios::binary);
        const std::vector<uint8_t> whole{std::istreambuf_iterator<char>(file), {}};
        for (unsigned seed = 0; seed < MUTATE; seed++) {
            std::mt19937 random(seed);
            std::vector<uint8_t> damaged = whole;
            for (unsigned left = 1u << random() % 6; left > 0; left--) {
                const uint8_t values[] = {0, 0x7f, 0x80, 0xff, static_cast<uint8_t>(random())};
                damaged[random() % damaged.size()] = values[random() % 5];
            }
            fuzz_models(damaged.data(), damaged.size());
        }
    }
}
#endif
