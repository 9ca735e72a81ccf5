/* Translates each line of standard input, with static buffers and no malloc.
 *
 *   cc -O2 -Iinclude examples/translate.c target/release/libdunnock.a -o translate
 *   ./translate model.dnk < text
 */
#include <string.h>

#include "model_file.h"

/* `dunnock info` prints the workspace that a model needs. */
static unsigned char workspace[512 * 1024];
static char line[64 * 1024], translation[256 * 1024];

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODEL < TEXT\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);
    dunnock_translator *translator;
    check(dunnock_translator_init(workspace, sizeof workspace, &model, NULL, &translator));

    while (fgets(line, sizeof line, stdin)) {
        size_t length = strcspn(line, "\n");
        if (length == sizeof line - 1) {
            fprintf(stderr, "error: a line does not fit this program's buffer\n");
            return 1;
        }
        check(dunnock_translate(translator, line, length, translation, sizeof translation, NULL));
        puts(translation);
    }
    return 0;
}
