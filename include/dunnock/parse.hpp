// Parsing.
#pragma once

#include "object.hpp"

namespace dunnock {

/// A constituent or a word, over the words from `start` to just before `end`.
struct Node {
    std::string label;
    /// The index of its parent, or -1.
    int32_t parent;
    uint32_t start, end;
    bool is_word, is_unknown;
};

struct Parse {
    /// The tree in brackets.
    std::string tree;
    float score;
    /// Empty if the grammar gives none.
    std::string meaning;
    /// Parents first, from left to right.
    std::vector<Node> nodes;
    /// A trained grammar had no parse, so the tree only tags the words.
    bool flat;
};

class Parser : public detail::Object<Parser, dunnock_parser, dunnock_parser_config, dunnock_parser_config_default,
                                     dunnock_parser_size, dunnock_parser_init> {
  public:
    /// The best tree, if there is one.
    Result<std::optional<Parse>> parse(std::string_view text) {
        Result<std::vector<Parse>> trees = best(text, 1);
        DUNNOCK_TRY(trees);
        return trees->empty() ? std::nullopt : std::optional(std::move(trees->front()));
    }

    /// Up to the config's `trees`, best first.
    Result<std::vector<Parse>> parse_all(std::string_view text) { return best(text, config().trees); }

    /// The fewest constituents that cover a sentence, which explain why it has no parse.
    Result<std::vector<Node>> pieces(std::string_view text) {
        std::vector<Node> nodes;
        DUNNOCK_TRY(best(text, 0));
        DUNNOCK_TRY(dunnock_parser_pieces(get()));
        DUNNOCK_TRY(read_nodes(nodes));
        return nodes;
    }

    /// The log probability of a sentence over all its trees.
    Result<float> probability(std::string_view text) {
        float score;
        DUNNOCK_TRY(best(text, 0));
        DUNNOCK_TRY(dunnock_parser_probability(get(), &score));
        return score;
    }

    /// The number of a sentence's trees. A large grammar needs the config's `counting`.
    Result<uint64_t> count(std::string_view text) {
        uint64_t count;
        DUNNOCK_TRY(best(text, 0));
        DUNNOCK_TRY(dunnock_parser_count(get(), &count));
        return count;
    }

  private:
    Result<std::vector<Parse>> best(std::string_view text, size_t most) {
        std::vector<Parse> trees;
        dunnock_parse_result result;
        DUNNOCK_TRY(detail::explain(dunnock_parser_parse(get(), text.data(), text.size(), &result),
                                    DUNNOCK_ERROR_PAST_LIMIT, "the sentence is longer than max_words or max_bytes"));
        while (result.found && trees.size() < most) {
            Parse &parse = trees.emplace_back(Parse{{}, result.score, {}, {}, result.flat != 0});
            auto tree = [&](auto... out) { return dunnock_parser_tree(get(), out...); };
            auto meaning = [&](auto... out) { return dunnock_parser_meaning(get(), out...); };
            DUNNOCK_TRY(detail::read_text(parse.tree, text.size() + 8 * result.nodes, tree));
            DUNNOCK_TRY(detail::read_text(parse.meaning, 15, meaning));
            DUNNOCK_TRY(read_nodes(parse.nodes));
            if (trees.size() < most) DUNNOCK_TRY(dunnock_parser_next(get(), &result));
        }
        return trees;
    }

    Result<void> read_nodes(std::vector<Node> &nodes) const {
        std::vector<dunnock_node> found;
        DUNNOCK_TRY(detail::read_array(found, 128, [&](auto... out) { return dunnock_parser_nodes(get(), out...); }));
        nodes.reserve(found.size());
        for (const dunnock_node &node : found)
            nodes.push_back({{node.label, node.label_length},
                             node.parent,
                             node.start,
                             node.end,
                             node.is_word != 0,
                             node.is_unknown != 0});
        return {};
    }
};

} // namespace dunnock
