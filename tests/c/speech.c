/* Usage: speech MODEL AUDIO, where the audio is "go forward ten meters" as raw PCM. */
#include <math.h>
#include <string.h>

#include "check.h"

static const char SAID[] = "go forward ten meters";

/* Feeds until an utterance ends or the audio does, and says whether a partial result had words. */
static int hear(dunnock_asr *asr, const int16_t *samples, size_t count) {
    char text[256];
    size_t taken, length;
    uint32_t ended = 0;
    int had_partial = 0;
    for (size_t done = 0; done < count && !ended; done += taken) {
        OK(dunnock_asr_feed(asr, samples + done, count - done < 777 ? count - done : 777, &taken, &ended));
        OK(dunnock_asr_partial(asr, text, sizeof text, &length));
        had_partial |= !ended && length > 0;
    }
    if (!ended) OK(dunnock_asr_finish(asr));
    return had_partial;
}

static void check_result(const dunnock_asr *asr) {
    char text[256];
    size_t length, count;
    FAILS(SHORT_BUFFER, dunnock_asr_text(asr, 0, text, 5, &length));
    CHECK(length == strlen(SAID));
    OK(dunnock_asr_text(asr, 0, text, sizeof text, &length));
    CHECK(strcmp(text, SAID) == 0);

    dunnock_asr_word words[4];
    FAILS(SHORT_BUFFER, dunnock_asr_words(asr, 0, words, 2, &count));
    OK(dunnock_asr_words(asr, 0, words, 4, &count));
    CHECK(count == 4 && words[1].length == 7 && memcmp(words[1].text, "forward", 7) == 0);
    CHECK(words[1].start_ms > 500 && words[1].end_ms < 1300 && words[1].confidence > 0.5f);

    dunnock_asr_result result;
    OK(dunnock_asr_describe(asr, 0, &result));
    CHECK(result.complete && result.frames > 150 && result.score < 0);
    FAILS(BAD_ARGUMENT, dunnock_asr_text(asr, result.sentences, text, sizeof text, &length));
}

static void check_scoring(const dunnock_model *model, uint32_t scoring, const int16_t *samples, size_t count) {
    dunnock_asr_config config;
    OK(dunnock_asr_config_default(&config, sizeof config));
    config.scoring = scoring;
    config.nbest = 3;
    config.transcript_words = 4;
    size_t size, taken;
    uint32_t ended;
    OK(dunnock_asr_size(model, &config, &size));
    char *memory = malloc(size + 1);
    dunnock_asr *asr;
    FAILS(SHORT_WORKSPACE, dunnock_asr_init(memory, size - 1, model, &config, &asr));
    OK(dunnock_asr_init(memory + 1, size, model, &config, &asr));

    float bad = NAN;
    FAILS(NOT_FINITE, dunnock_asr_feed_f32(asr, &bad, 1, &taken, &ended));
    FAILS(NULL_POINTER, dunnock_asr_feed(asr, NULL, 1, &taken, &ended));
    CHECK(hear(asr, samples, count));
    check_result(asr);
    dunnock_asr_result best, third;
    OK(dunnock_asr_describe(asr, 0, &best));
    OK(dunnock_asr_describe(asr, 2, &third));
    CHECK(best.sentences == 3 && third.score < best.score);

    FAILS(UNKNOWN_WORD, dunnock_asr_align(asr, "xyzzyq", 6));
    OK(dunnock_asr_align(asr, SAID, strlen(SAID)));
    hear(asr, samples, count);
    check_result(asr);
    FAILS(WRONG_ORDER, dunnock_asr_finish(asr));
    FAILS(WRONG_ORDER, dunnock_asr_feed(asr, samples, 1, &taken, &ended));

    OK(dunnock_asr_reset(asr));
    hear(asr, samples, count);
    check_result(asr);

    config.sample_rate = 0;
    FAILS(BAD_ARGUMENT, dunnock_asr_size(model, &config, &size));
    free(memory);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    dunnock_model model = open_model(argv[1]);
    size_t length;
    const int16_t *samples = (const int16_t *)read_file(argv[2], &length);
    check_scoring(&model, DUNNOCK_SCORING_F32, samples, length / 2);
    check_scoring(&model, DUNNOCK_SCORING_FIXED, samples, length / 2);
    return 0;
}
