/* Opening models, and the n-gram calls. The argument is the five-word model of the tests. */
#include <math.h>
#include <string.h>

#include "check.h"

static int near(float score, double log10) { return fabs(score - log10 * log(10)) < 1e-3; }

static void damaged_models(const char *path) {
    size_t length;
    unsigned char *bytes = read_file(path, &length);
    dunnock_model model;
    FAILS(NULL_POINTER, dunnock_model_open(NULL, length, 0, &model));
    FAILS(NULL_POINTER, dunnock_model_open(bytes, length, 0, NULL));
    FAILS(BAD_ARGUMENT, dunnock_model_open(bytes, length, 8, &model));
    FAILS(TRUNCATED, dunnock_model_open(bytes, length - 1, 0, &model));
    FAILS(NOT_A_MODEL, dunnock_model_open(bytes + 64, length - 64, 0, &model));
    bytes[length - 1] ^= 1;
    FAILS(CORRUPT, dunnock_model_open(bytes, length, 0, &model));
    FAILS(NOT_A_MODEL, dunnock_lm_size(&model, NULL, &length));
    OK(dunnock_model_open(bytes, length, DUNNOCK_OPEN_NO_CHECKSUM, &model));
    memmove(bytes + 1, bytes, length);
    FAILS(MISALIGNED, dunnock_model_open(bytes + 1, length, 0, &model));
    CHECK(strstr(dunnock_status_text(DUNNOCK_ERROR_MISALIGNED), "aligned"));
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", DUNNOCK_VERSION_MAJOR, DUNNOCK_VERSION_MINOR, DUNNOCK_VERSION_PATCH);
    CHECK(strcmp(dunnock_version(), version) == 0);
    free(bytes);
}

static void scores(const dunnock_lm *lm) {
    uint32_t ids[4] = {0, 0, DUNNOCK_LM_END, 99};
    OK(dunnock_lm_id(lm, "a", 1, &ids[0]));
    OK(dunnock_lm_id(lm, "b", 1, &ids[1]));
    FAILS(INVALID_UTF8, dunnock_lm_id(lm, "\xff", 1, &ids[1]));

    dunnock_lm_state state;
    dunnock_lm_word_score one, batch[4];
    OK(dunnock_lm_begin(lm, &state));
    OK(dunnock_lm_advance(lm, &state, ids[0], &one));
    CHECK(near(one.score, -0.1) && one.matched == 2);
    FAILS(NULL_POINTER, dunnock_lm_advance(lm, NULL, ids[0], &one));
    OK(dunnock_lm_begin(lm, &state));
    OK(dunnock_lm_score_ids(lm, &state, ids, 4, batch));
    CHECK(near(batch[1].score, -0.2) && near(batch[2].score, -0.3) && near(batch[3].score, -2.5));

    dunnock_lm_text_score text;
    OK(dunnock_lm_score_text(lm, NULL, "a b zebra", 9, &text));
    CHECK(near(text.score, -3.3) && near(text.unknown_score, -2) && text.words == 4 && text.unknown_words == 1);
}

static void predictions(const dunnock_lm *lm) {
    dunnock_lm_state state;
    dunnock_lm_prediction best[5];
    size_t count, length;
    char word[2];
    OK(dunnock_lm_begin(lm, &state));
    OK(dunnock_lm_predict(lm, &state, NULL, 0, best, 5, &count));
    CHECK(count == 2 && near(best[0].score, -0.1) && near(best[1].score, -1.4));
    OK(dunnock_lm_predict(lm, &state, "b", 1, best, 5, &count));
    FAILS(SHORT_BUFFER, dunnock_lm_word(lm, best[0].word, word, 1, &length));
    OK(dunnock_lm_word(lm, best[0].word, word, length + 1, NULL));
    CHECK(count == 1 && strcmp(word, "b") == 0);
    FAILS(BAD_ARGUMENT, dunnock_lm_word(lm, 5, word, 2, NULL));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    damaged_models(argv[1]);
    dunnock_model model = open_model(argv[1]);
    dunnock_lm_config config;
    OK(dunnock_lm_config_default(&config, sizeof config));
    static char memory[8192];
    size_t bytes;
    dunnock_lm *lm;
    for (config.scoring = DUNNOCK_SCORING_F32; config.scoring <= DUNNOCK_SCORING_FIXED; config.scoring++) {
        OK(dunnock_lm_size(&model, &config, &bytes));
        FAILS(SHORT_WORKSPACE, dunnock_lm_init(memory + 1, bytes - 1, &model, &config, &lm));
        OK(dunnock_lm_init(memory + 1, bytes, &model, &config, &lm));
        scores(lm);
        predictions(lm);
    }
    FAILS(BAD_ARGUMENT, dunnock_lm_size(&model, &config, &bytes));
    config.size = sizeof config.size; /* as from an older header, without the bad field */
    OK(dunnock_lm_size(&model, &config, &bytes));
    free((void *)model.bytes);
    return 0;
}
