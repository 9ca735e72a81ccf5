/* ctc_frames MODEL HOT_WORDS SCORES...: the least CPU seconds that decoding all the files of floats takes in
 * blocks of five frames, for each score type, and then the workspace. */
#include <time.h>

#include "../../tests/c/check.h"

enum { BLOCK_FRAMES = 5, ROUNDS = 15 };

static void decode(dunnock_ctc *ctc, const float *scores, size_t frames, size_t width) {
    static char text[16384];
    size_t taken;
    uint32_t ended;
    OK(dunnock_ctc_reset(ctc));
    for (size_t done = 0; done < frames; done += taken) {
        size_t count = frames - done < BLOCK_FRAMES ? frames - done : BLOCK_FRAMES;
        OK(dunnock_ctc_feed(ctc, scores + done * width, count, width, &taken, &ended));
        if (ended) OK(dunnock_ctc_text(ctc, 0, text, sizeof text, NULL));
    }
    OK(dunnock_ctc_finish(ctc));
    OK(dunnock_ctc_text(ctc, 0, text, sizeof text, NULL));
}

int main(int argc, char **argv) {
    CHECK(argc > 3);
    dunnock_model model = open_model(argv[1]);
    size_t width, size = 0, hot_bytes, *bytes = calloc(argc, sizeof *bytes);
    const char *hot_words = (const char *)read_file(argv[2], &hot_bytes);
    float **scores = calloc(argc, sizeof *scores);
    for (int file = 3; file < argc; file++) scores[file] = (float *)read_file(argv[file], &bytes[file]);
    OK(dunnock_ctc_tokens(&model, &width));
    for (uint32_t scoring = 0; scoring < 2; scoring++) {
        dunnock_ctc_config config;
        dunnock_ctc *ctc;
        OK(dunnock_ctc_config_default(&config, sizeof config));
        config.scoring = scoring;
        OK(dunnock_ctc_size(&model, &config, &size));
        OK(dunnock_ctc_init(malloc(size), size, &model, &config, &ctc));
        OK(dunnock_ctc_set_hot_words(ctc, hot_words, hot_bytes));
        clock_t least = 0;
        for (int round = 0; round < ROUNDS; round++) {
            clock_t start = clock();
            for (int file = 3; file < argc; file++) decode(ctc, scores[file], bytes[file] / sizeof(float) / width, width);
            clock_t spent = clock() - start;
            if (round == 0 || spent < least) least = spent;
        }
        printf("%f ", (double)least / CLOCKS_PER_SEC);
    }
    printf("%zu\n", size);
    return 0;
}
