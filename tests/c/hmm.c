/* The HMM API, on a two-state model whose best path for "x y" is A, B. */
#include <math.h>
#include <string.h>

#include "check.h"

static void check_scoring(const dunnock_model *model, uint32_t scoring) {
    dunnock_hmm_config config;
    OK(dunnock_hmm_config_default(&config, sizeof config));
    config.scoring = scoring;
    config.window = 4;
    config.posterior_steps = 2;
    size_t bytes, states, count;
    OK(dunnock_hmm_size(model, &config, &bytes));
    char *memory = malloc(bytes + 1), name[4];
    dunnock_hmm *hmm;
    FAILS(SHORT_WORKSPACE, dunnock_hmm_init(memory + 1, bytes - 1, model, &config, &hmm));
    OK(dunnock_hmm_init(memory + 1, bytes, model, &config, &hmm));
    OK(dunnock_hmm_shape(hmm, &states, NULL));
    CHECK(states == 2);

    float scores[] = {logf(0.5f), logf(0.1f), logf(0.2f), logf(0.6f)}, posteriors[8];
    uint32_t path[8], symbols[4] = {0, 0, 0, 9};
    dunnock_hmm_input input = {DUNNOCK_HMM_SCORES, scores, 2};
    dunnock_hmm_result result;
    FAILS(SHORT_BUFFER, dunnock_hmm_decode(hmm, &input, path, 1, &result));
    CHECK(result.steps == 2);
    OK(dunnock_hmm_decode(hmm, &input, path, 8, &result));
    CHECK(path[0] == 0 && path[1] == 1 && fabsf(expf(result.score) - 0.054f) < 1e-5f);
    OK(dunnock_hmm_state_name(hmm, path[1], name, sizeof name, NULL));
    CHECK(strcmp(name, "B") == 0);
    FAILS(BAD_ARGUMENT, dunnock_hmm_state_name(hmm, 2, name, sizeof name, NULL));
    OK(dunnock_hmm_posteriors(hmm, &input, posteriors, 8, &result));
    CHECK(fabsf(expf(result.score) - 0.1136f) < 1e-5f && fabsf(posteriors[0] - 0.8451f) < 1e-3f);

    /* Refused input leaves a stream as it was. */
    FAILS(UNKNOWN_WORD, dunnock_hmm_symbol(hmm, "q", 1, symbols));
    OK(dunnock_hmm_symbol(hmm, "y", 1, &symbols[2]));
    dunnock_hmm_input words = {DUNNOCK_HMM_SYMBOLS, symbols, 3}, vectors = {DUNNOCK_HMM_VECTORS, scores, 1};
    FAILS(PAST_LIMIT, dunnock_hmm_posteriors(hmm, &words, posteriors, 8, &result));
    OK(dunnock_hmm_posteriors(hmm, &words, NULL, 0, &result));
    OK(dunnock_hmm_feed(hmm, &words, path, 8, &count));
    CHECK(count == 0);
    FAILS(SHORT_BUFFER, dunnock_hmm_feed(hmm, &words, path, 1, &count));
    FAILS(WRONG_KIND, dunnock_hmm_feed(hmm, &vectors, path, 8, &count));
    scores[3] = NAN;
    FAILS(NOT_FINITE, dunnock_hmm_feed(hmm, &input, path, 8, &count));
    OK(dunnock_hmm_feed(hmm, &words, path, 8, &count));
    words.steps = 4;
    FAILS(UNKNOWN_WORD, dunnock_hmm_feed(hmm, &words, path, 8, &bytes));
    OK(dunnock_hmm_partial(hmm, path + count, 8 - count, &result));
    OK(dunnock_hmm_finish(hmm, path + count, 8 - count, &result));
    CHECK(count == 2 && result.steps == 4 && path[0] == 0 && path[5] == 1);
    OK(dunnock_hmm_reset(hmm));
    OK(dunnock_hmm_finish(hmm, NULL, 0, &result));
    CHECK(result.steps == 0);
    FAILS(NULL_POINTER, dunnock_hmm_reset(NULL));
    free(memory);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    dunnock_model model = open_model(argv[1]);
    check_scoring(&model, DUNNOCK_SCORING_F32);
    check_scoring(&model, DUNNOCK_SCORING_FIXED);
    return 0;
}
