/* The parser's API, on examples/grammars/wumpus.pcfg. */
#include <math.h>
#include <string.h>

#include "check.h"

#define PARSE(text) dunnock_parser_parse(parser, text, strlen(text), &result)

static void check_scoring(const dunnock_model *model, uint32_t scoring) {
    dunnock_parser_config config;
    OK(dunnock_parser_config_default(&config, sizeof config));
    config.scoring = scoring;
    config.max_words = 8;
    config.trees = 3;
    config.counting = 1;
    size_t bytes, count;
    OK(dunnock_parser_size(model, &config, &bytes));
    char *memory = malloc(bytes + 1), text[200];
    dunnock_parser *parser;
    FAILS(SHORT_WORKSPACE, dunnock_parser_init(memory + 1, bytes - 1, model, &config, &parser));
    OK(dunnock_parser_init(memory + 1, bytes, model, &config, &parser));

    dunnock_parse_result result;
    dunnock_node nodes[32];
    FAILS(WRONG_ORDER, dunnock_parser_next(parser, &result));
    OK(PARSE("The wumpus is dead."));
    CHECK(result.found && result.words == 4 && result.nodes == 11 && fabsf(expf(result.score) - 0.27f) < 1e-5f);
    FAILS(SHORT_BUFFER, dunnock_parser_tree(parser, text, 10, &count));
    OK(dunnock_parser_tree(parser, text, count + 1, NULL));
    CHECK(strcmp(text, "(S (NP (Art The) (Noun wumpus)) (VP (Verb is) (Adj dead)))") == 0);
    FAILS(SHORT_BUFFER, dunnock_parser_nodes(parser, nodes, 3, &count));
    OK(dunnock_parser_nodes(parser, nodes, 32, &count));
    CHECK(count == 11 && nodes[0].parent == -1 && nodes[0].children == 2 && nodes[6].parent == 0);
    CHECK(nodes[6].start == 2 && nodes[6].end == 4 && strncmp(nodes[6].label, "VP", nodes[6].label_length) == 0);
    OK(dunnock_parser_meaning(parser, text, sizeof text, &count));
    CHECK(count == 0);

    uint64_t trees;
    float sum;
    OK(PARSE("the agent smells a wumpus in the pit"));
    float best = result.score;
    OK(dunnock_parser_next(parser, &result));
    CHECK(result.found && fabsf(result.score - best) < 1e-4f);
    OK(dunnock_parser_next(parser, &result));
    CHECK(!result.found);
    OK(dunnock_parser_count(parser, &trees));
    OK(dunnock_parser_probability(parser, &sum));
    CHECK(trees == 2 && fabsf(sum - best - logf(2)) < 1e-3f);

    FAILS(PAST_LIMIT, PARSE("a a a a a a a a a"));
    FAILS(INVALID_UTF8, PARSE("\xff"));
    OK(PARSE("the pit glows"));
    CHECK(!result.found && result.unknown_words == 1);
    FAILS(WRONG_ORDER, dunnock_parser_meaning(parser, text, sizeof text, NULL));
    OK(dunnock_parser_pieces(parser));
    OK(dunnock_parser_tree(parser, text, sizeof text, NULL));
    CHECK(strcmp(text, "(NP the pit) glows") == 0);
    FAILS(NULL_POINTER, dunnock_parser_pieces(NULL));
    free(memory);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    dunnock_model model = open_model(argv[1]);
    check_scoring(&model, DUNNOCK_SCORING_F32);
    check_scoring(&model, DUNNOCK_SCORING_FIXED);
    return 0;
}
