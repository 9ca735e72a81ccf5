/* Decodes a CTC model's scores, which come on standard input as rows of 32-bit floats: a line for each
 * utterance. An app would get the rows from its own neural runtime.
 *
 *   cc -O2 -I include examples/ctc.c target/release/libdunnock.a -lm -o ctc
 *   ./ctc model.dnk $'Dunnock\nhedge sparrow' < scores.f32
 */
#include <string.h>

#include "model_file.h"

enum { BLOCK_FRAMES = 5 };

/* An utterance lasts a minute at most, so this is room enough. */
static char text[16384];

static void print_utterance(const dunnock_ctc *ctc) {
    size_t length;
    check(dunnock_ctc_text(ctc, 0, text, sizeof text, &length));
    if (length > 0) puts(text);
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s MODEL [HOT_WORDS] < scores.f32\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);

    size_t size, width, frames;
    check(dunnock_ctc_tokens(&model, &width));
    check(dunnock_ctc_size(&model, NULL, &size));
    void *workspace = malloc(size);
    dunnock_ctc *ctc;
    check(dunnock_ctc_init(workspace, size, &model, NULL, &ctc));
    if (argc > 2) check(dunnock_ctc_set_hot_words(ctc, argv[2], strlen(argv[2])));

    float *block = malloc(BLOCK_FRAMES * width * sizeof *block);
    while (block && (frames = fread(block, width * sizeof *block, BLOCK_FRAMES, stdin)) > 0) {
        size_t done = 0, taken;
        uint32_t ended;
        do {
            check(dunnock_ctc_feed(ctc, block + done * width, frames - done, width, &taken, &ended));
            done += taken;
            if (ended) print_utterance(ctc);
        } while (ended);
    }
    check(dunnock_ctc_finish(ctc));
    print_utterance(ctc);
    free(block);
    free(workspace);
    return 0;
}
