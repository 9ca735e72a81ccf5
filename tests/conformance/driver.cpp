// The conformance cases through dunnock.hpp, and then its promises about errors and lifetimes.
#include <cassert>
#include <cmath>
#include <fstream>
#include <iostream>
#include <sstream>

#include "dunnock.hpp"

using namespace dunnock;

template <class T> typename T::Config fixed() {
    typename T::Config config;
    config.scoring = DUNNOCK_SCORING_FIXED;
    return config;
}

template <class T> std::vector<T> split(const std::string &text) {
    std::istringstream words(text);
    return {std::istream_iterator<T>(words), {}};
}

template <class T> std::vector<T> read(const std::string &path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    std::vector<T> items(static_cast<size_t>(file.tellg()) / sizeof(T));
    file.seekg(0).read(reinterpret_cast<char *>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(T)));
    return items;
}

void print(const std::string &text, float score) {
    uint32_t bits;
    std::memcpy(&bits, &score, sizeof bits);
    std::printf("\t%s %08x", text.c_str(), bits);
}

void print(const std::vector<Utterance> &utterances) {
    for (const Utterance &utterance : utterances) {
        print(utterance.text, utterance.score);
        for (const Word &word : utterance.words)
            std::cout << ' ' << word.text << ':' << word.start_ms << '-' << word.end_ms;
        for (const Slot &slot : utterance.slots) std::cout << ' ' << slot.name << '=' << slot.value;
    }
}

void print(const std::vector<Event> &events) {
    for (const Event &event : events) {
        print(event.text, event.score);
        const char *kinds[] = {"", "keyword", "command", "rejected"};
        std::cout << ' ' << kinds[static_cast<int>(event.kind)] << ' ' << event.intent;
        for (const Slot &slot : event.slots) std::cout << ' ' << slot.name << '=' << slot.value;
    }
}

void run(const std::string &kind, const Model &model, const std::string &input) {
    if (kind == "score") {
        print(input, LanguageModel::create(model, fixed<LanguageModel>())->score(input)->score);
    } else if (kind == "predict") {
        for (auto &next : *LanguageModel::create(model, fixed<LanguageModel>())->predict(input))
            print(next.word, next.score);
    } else if (kind == "translate") {
        auto config = fixed<Translator>();
        config.nbest = 3;
        for (auto &best : *Translator::create(model, config)->nbest(input)) print(best.text, best.score);
    } else if (kind == "parse" || kind == "best") {
        auto config = fixed<Parser>();
        config.trees = kind == "best" ? 1 : 2, config.max_words = 12;
        for (auto &best : *Parser::create(model, config)->parse_all(input))
            print(best.tree, best.score), std::cout << ' ' << best.meaning;
    } else if (kind == "tag") {
        for (auto &name : *Hmm::create(model, fixed<Hmm>())->tag(split<std::string>(input))) std::cout << '\t' << name;
    } else if (kind == "decode") {
        Hmm hmm = *Hmm::create(model, fixed<Hmm>());
        std::vector<float> values = split<float>(input);
        Path best = *hmm.decode(Observations::vectors(values));
        for (uint32_t state : best.states) std::cout << '\t' << state;
        for (double score : {best.score, *hmm.likelihood(Observations::vectors(values))})
            std::cout << '\t' << std::llround(score * 65536);
    } else if (kind == "transcribe") {
        print(*Recognizer::create(model, fixed<Recognizer>())->transcribe(read<int16_t>(input)));
    } else if (kind == "listen") {
        auto config = fixed<Listener>();
        config.sensitivity = 1;
        print(*Listener::create(model, config, {{"name", "Zoë", "A B C"}})->listen(read<int16_t>(input)));
    } else if (kind == "rescore") {
        Rescorer rescorer = *Rescorer::create(model, fixed<Rescorer>());
        std::cout << '\t' << *rescorer.translate(input);
        Translation best = rescorer.nbest("Thank you.")->at(0);
        print(best.text, *rescorer.score("Thank you.", best.text, best.score));
    } else if (kind == "spell") {
        std::cout << '\t' << *Transliterator::create(model, fixed<Transliterator>())->transliterate(input);
    } else if (kind == "ctc") {
        std::vector<float> scores = read<float>(input);
        print(*CtcDecoder::create(model, fixed<CtcDecoder>())->decode({scores.data(), scores.size() / 29, 29}));
    } else if (kind == "interpret") {
        for (auto &said : *Interpreter::create(model, fixed<Interpreter>())->interpret(read<int16_t>(input)))
            print(said.transcript, said.score), std::cout << ' ' << said.translation;
    }
}

void check_errors() {
    assert(Model::load("missing.dnk").error() == std::errc::no_such_file_or_directory);
    assert(Model::load("cases.tsv").error() == error_code(DUNNOCK_ERROR_NOT_A_MODEL));
    Result<Translator> wrong = Translator::create(*Model::load("tagger.dnk"));
    assert(!wrong && wrong.error().message() == dunnock_status_text(DUNNOCK_ERROR_WRONG_KIND));
#ifdef __cpp_exceptions
    try {
        wrong.value();
        assert(!"thrown");
    } catch (const std::system_error &thrown) {
        assert(thrown.code() == wrong.error());
    }
#endif
}

void check_lifetimes() {
    Translator::Config config;
    config.glossary_entries = 1;
    Translator first = *Translator::create(*Model::load("translator.dnk"), config);
    // The translation is many times longer than the first guess at its room.
    first.set_glossary("x\t" + std::string(500, 'y')).value();
    Translator second = std::move(first);
    assert(second.translate("x")->size() == 500 && second.nbest("x")->at(0).text.size() == 500);
    assert(first.translate("x").error() == error_code(DUNNOCK_ERROR_NULL_POINTER));

    static unsigned char workspace[512 * 1024];
    char buffer[64];
    std::vector<char> bytes = read<char>("translator.dnk");
    Translator placed = *Translator::create_in(workspace, *Model::copy(bytes.data(), bytes.size()));
    assert(*placed.translate("Thank you.", buffer) == *second.translate("Thank you."));
}

int main() {
    std::ifstream cases("cases.tsv");
    for (std::string kind, name, input; getline(getline(getline(cases, kind, '\t'), name, '\t'), input);) {
        std::cout << kind;
        run(kind, *Model::load(name), input);
        std::cout << '\n';
    }
    check_errors();
    check_lifetimes();
}
