/* Translates each line of standard input with a model from `dunnock mt train --rescore`.
 *
 *   cc -O2 -Iinclude examples/rescore.c target/release/libdunnock.a -o rescore
 *   ./rescore model.dnk < text
 */
#include <string.h>

#include "model_file.h"

/* `dunnock info` prints both workspaces under "rescorer". */
static unsigned char translator_memory[1024 * 1024], rescorer_memory[128 * 1024];
static char line[64 * 1024], translation[256 * 1024];

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODEL < TEXT\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);
    dunnock_translator_config config;
    check(dunnock_translator_config_default(&config, sizeof config));
    config.nbest = 100;
    dunnock_translator *translator;
    dunnock_rescorer *rescorer;
    check(dunnock_translator_init(translator_memory, sizeof translator_memory, &model, &config, &translator));
    check(dunnock_rescorer_init(rescorer_memory, sizeof rescorer_memory, &model, NULL, &rescorer));

    while (fgets(line, sizeof line, stdin)) {
        size_t length = strcspn(line, "\n");
        if (length == sizeof line - 1) {
            fprintf(stderr, "error: a line does not fit this program's buffer\n");
            return 1;
        }
        check(dunnock_rescorer_translate(rescorer, translator, line, length, translation, sizeof translation, NULL));
        puts(translation);
    }
    return 0;
}
