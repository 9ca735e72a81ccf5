/* ctc MODEL SCORES: the model has robot.gram, and the scores say a move and then something else. */
#include <math.h>
#include <string.h>

#include "check.h"

int main(int argc, char **argv) {
    CHECK(argc == 3);
    dunnock_model model = open_model(argv[1]);
    size_t bytes, size, width, taken, more, count;
    float *scores = (float *)read_file(argv[2], &bytes);
    OK(dunnock_ctc_tokens(&model, &width));
    size_t frames = bytes / sizeof(float) / width;
    FAILS(WRONG_KIND, dunnock_asr_size(&model, NULL, &size));

    for (uint32_t scoring = 0; scoring < 2; scoring++) {
        dunnock_ctc_config config;
        OK(dunnock_ctc_config_default(&config, sizeof config));
        config.scoring = scoring;
        config.transcript_bytes = 64;
        OK(dunnock_ctc_size(&model, &config, &size));
        CHECK(size <= 256 << 10);
        void *memory = malloc(size);
        dunnock_ctc *ctc;
        FAILS(SHORT_WORKSPACE, dunnock_ctc_init(memory, size - 1, &model, &config, &ctc));
        OK(dunnock_ctc_init(memory, size, &model, &config, &ctc));
        FAILS(UNKNOWN_WORD, dunnock_ctc_set_hot_words(ctc, "r2d2", 4));
        OK(dunnock_ctc_set_hot_words(ctc, "Ten\n", 4));

        uint32_t ended;
        char text[64];
        dunnock_asr_result result;
        dunnock_listener_result command;
        dunnock_slot slot;
        dunnock_asr_word words[8];
        FAILS(BAD_ARGUMENT, dunnock_ctc_feed(ctc, scores, 1, width * 2, &taken, &ended));
        float kept = scores[20 * width];
        scores[20 * width] = NAN;
        FAILS(NOT_FINITE, dunnock_ctc_feed(ctc, scores, frames, width, &taken, &ended));
        scores[20 * width] = kept;
        CHECK(taken == 20);
        OK(dunnock_ctc_partial(ctc, text, sizeof text, NULL));
        CHECK(strncmp(text, "go", 2) == 0);
        OK(dunnock_ctc_feed(ctc, scores + taken * width, frames - taken, width, &more, &ended));
        taken += more;
        OK(dunnock_ctc_text(ctc, 0, text, sizeof text, NULL));
        CHECK(ended && strcmp(text, "go forward ten meters") == 0);
        OK(dunnock_ctc_command(ctc, &command));
        CHECK(command.slots == 2 && command.intent_length == 4 && memcmp(command.intent, "move", 4) == 0);
        OK(dunnock_ctc_slot(ctc, 1, &slot, text, sizeof text, NULL));
        CHECK(strcmp(text, "ten") == 0 && slot.first_word == 2);
        FAILS(BAD_ARGUMENT, dunnock_ctc_words(ctc, 1, words, 8, &count));

        OK(dunnock_ctc_feed(ctc, scores + taken * width, frames - taken, width, &more, &ended));
        OK(dunnock_ctc_describe(ctc, 0, &result));
        OK(dunnock_ctc_words(ctc, 0, words, 8, &count));
        CHECK(ended && !result.complete && count == 0);
        OK(dunnock_ctc_finish(ctc));
        FAILS(WRONG_ORDER, dunnock_ctc_finish(ctc));

        OK(dunnock_ctc_align(ctc, "Go forward ten meters.", 22));
        OK(dunnock_ctc_feed(ctc, scores, taken, width, &more, &ended));
        OK(dunnock_ctc_finish(ctc));
        OK(dunnock_ctc_describe(ctc, 0, &result));
        OK(dunnock_ctc_words(ctc, 0, words, 8, &count));
        CHECK(result.complete && count == 4 && words[2].start_ms == 400);
        OK(dunnock_ctc_reset(ctc));
        free(memory);
    }
    return 0;
}
