/* Parses each line of standard input, and prints its tree and its meaning, or why it has none.
 *
 *   dunnock grammar import examples/grammars/loves.fcfg -o loves.dnk
 *   cc -Iinclude examples/parse.c target/release/libdunnock.a -lm -o parse
 *   echo "John loves Mary" | ./parse loves.dnk
 */
#include <string.h>

#include "model_file.h"

static char text[1 << 16];

static void explain(dunnock_parser *parser) {
    dunnock_node nodes[2 * 40]; /* Pieces take at most two nodes for each word. */
    size_t count;
    check(dunnock_parser_pieces(parser));
    check(dunnock_parser_tree(parser, text, sizeof text, NULL));
    check(dunnock_parser_nodes(parser, nodes, sizeof nodes / sizeof *nodes, &count));
    printf("no parse: %s\n", text);
    for (size_t i = 0; i < count; i++)
        if (nodes[i].is_unknown) printf("  unknown word: %.*s\n", (int)nodes[i].label_length, nodes[i].label);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODEL < SENTENCES\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);
    size_t bytes;
    check(dunnock_parser_size(&model, NULL, &bytes));
    void *memory = malloc(bytes); /* Or a static buffer, of the size that `dunnock info` prints. */
    dunnock_parser *parser;
    check(dunnock_parser_init(memory, bytes, &model, NULL, &parser));

    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        dunnock_parse_result result;
        int32_t status = dunnock_parser_parse(parser, line, strlen(line), &result);
        if (status != DUNNOCK_OK) {
            printf("refused: %s\n", dunnock_status_text(status));
        } else if (!result.found) {
            explain(parser);
        } else {
            check(dunnock_parser_tree(parser, text, sizeof text, NULL));
            printf("%.3f %s\n", result.score, text);
            check(dunnock_parser_meaning(parser, text, sizeof text, NULL));
            if (*text) printf("  means %s\n", text);
        }
    }
    free(memory);
    return 0;
}
