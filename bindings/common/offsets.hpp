// From offsets in UTF-8 to indexes in another language's strings.
#pragma once

#include "dunnock.hpp"

namespace dunnock::binding {

enum class Unit { code_point, utf16 };

/// For each offset in `text`, and its end, the number of units before it.
inline std::vector<size_t> indexes(std::string_view text, Unit unit) {
    std::vector<size_t> before{0};
    for (unsigned char byte : text)
        before.push_back(before.back() + ((byte & 0xC0) != 0x80) + (unit == Unit::utf16 && byte >= 0xF0));
    return before;
}

inline Result<std::vector<Translation>> reindex(Result<std::vector<Translation>> found, std::string_view text,
                                                Unit unit) {
    DUNNOCK_TRY(found);
    std::vector<size_t> source = indexes(text, unit);
    for (Translation &translation : *found) {
        std::vector<size_t> target = indexes(translation.text, unit);
        for (Phrase &phrase : translation.phrases) {
            for (size_t *offset : {&phrase.source_start, &phrase.source_end}) *offset = source.at(*offset);
            for (size_t *offset : {&phrase.target_start, &phrase.target_end}) *offset = target.at(*offset);
        }
    }
    return found;
}

} // namespace dunnock::binding
