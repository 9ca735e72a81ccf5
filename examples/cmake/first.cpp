// Translates each line of standard input: first_cpp MODEL
#include <dunnock.hpp>
#include <iostream>

int main(int argc, char **argv) try {
    auto model = dunnock::Model::load(argc > 1 ? argv[1] : "en-fr.dnk").value();
    auto translator = dunnock::Translator::create(model).value();
    for (std::string line; std::getline(std::cin, line);) std::cout << translator.translate(line).value() << '\n';
} catch (const std::system_error &error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
