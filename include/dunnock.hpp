// Dunnock for C++17: objects that free themselves, over the C API in dunnock.h.
//
//     auto model = dunnock::Model::load("en-fr.dnk").value();
//     auto translator = dunnock::Translator::create(model).value();
//     std::cout << translator.translate("Thank you.").value();
//
// Every fallible call gives a Result. Test it and read its std::error_code, or call value(), which throws
// std::system_error (or aborts with the message, where exceptions are off).
// An object keeps its model alive. It serves one thread at a time, except through its const calls.
#pragma once

#include "dunnock/hmm.hpp"
#include "dunnock/lm.hpp"
#include "dunnock/parse.hpp"
#include "dunnock/speech.hpp"
#include "dunnock/translate.hpp"
