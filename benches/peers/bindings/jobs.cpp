// Times each job through the C calls (`jobs c`) or dunnock.hpp (`jobs cpp`), in the folder that bindings.py fills.
#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include "dunnock.hpp"

using namespace dunnock;

template <class Work> void measure(const char *job, Work work, int calls = 1) {
    double best = 1e9;
    for (int round = 0; round < 5; round++) {
        auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; call++) work();
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::cout << job << ' ' << best / calls << '\n';
}

std::string read(const char *path) {
    std::ostringstream bytes;
    return bytes << std::ifstream(path).rdbuf(), bytes.str();
}

void check(int32_t status) { Result<void>(error_code(status)).value(); }

int main(int, char **argv) {
    bool is_c = argv[1] == std::string("c");
    Model translations = *Model::load("translator.dnk");
    Translator translator = *Translator::create(translations), second = *Translator::create(translations);
    LanguageModel lm = *LanguageModel::create(*Model::load("lm.dnk"));
    Parser parser = *Parser::create(*Model::load("grammar.dnk"));
    Recognizer recognizer = *Recognizer::create(*Model::load("speech.dnk"));
    std::string source = read("source.txt"), english = read("english.txt"), pcm = read("speech.raw"),
                output(1 << 20, 0);
    Span<const int16_t> samples(reinterpret_cast<const int16_t *>(pcm.data()), pcm.size() / 2);
    std::vector<std::string> sentences;
    std::ifstream lines("sentences.txt");
    for (std::string line; getline(lines, line);) sentences.push_back(line);

    auto translate = [&](std::string_view text) {
        if (!is_c) return (void)translator.translate(text).value();
        check(dunnock_translate(translator.get(), text.data(), text.size(), output.data(), output.size(), nullptr));
    };
    auto score = [&](std::string_view text) {
        dunnock_lm_text_score total;
        if (!is_c) return (void)lm.score(text).value();
        check(dunnock_lm_score_text(lm.get(), nullptr, text.data(), text.size(), &total));
    };
    auto parse = [&](std::string_view text) {
        dunnock_parse_result result;
        if (!is_c) return (void)parser.parse(text).value();
        check(dunnock_parser_parse(parser.get(), text.data(), text.size(), &result));
        check(dunnock_parser_tree(parser.get(), output.data(), output.size(), nullptr));
    };
    auto transcribe = [&] {
        if (!is_c) return (void)recognizer.transcribe(samples).value();
        check(dunnock_asr_reset(recognizer.get()));
        uint32_t ended = 1;
        for (size_t done = 0, taken; ended; done += taken) {
            check(dunnock_asr_feed(recognizer.get(), samples.data() + done, samples.size() - done, &taken, &ended));
            if (!ended) check(dunnock_asr_finish(recognizer.get()));
            check(dunnock_asr_text(recognizer.get(), 0, output.data(), output.size(), nullptr));
        }
    };
    measure("translate", [&] { translate(source); });
    measure("score", [&] { score(english); });
    measure("parse", [&] { std::for_each(sentences.begin(), sentences.end(), parse); });
    measure("transcribe", transcribe);
    measure("translate_short", [&] { translate("ein mann ."); }, 5000);
    measure("score_short", [&] { score("a man is walking ."); }, 50000);
    measure("two_threads", [&] {
        std::thread other([&] { second.translate(source).value(); });
        translate(source);
        other.join();
    });
}
