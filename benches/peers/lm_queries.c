/* Times the n-gram calls of the C API: lm_queries MODEL TEXT f32|fixed. Prints `name rate` lines. */
#define _DEFAULT_SOURCE
#include <string.h>
#include <time.h>

#include "../../examples/model_file.h"

enum { MAX_WORDS = 1 << 24, PREDICTIONS = 20000 };
static uint32_t ids[MAX_WORDS];
static dunnock_lm_word_score scores[MAX_WORDS];
static size_t count;
static dunnock_lm *lm;
static dunnock_lm_state begin;

static void read_ids(const char *path) {
    FILE *file = fopen(path, "r");
    static char line[1 << 16];
    while (file && count < MAX_WORDS - sizeof line && fgets(line, sizeof line, file)) {
        for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n"))
            check(dunnock_lm_id(lm, word, strlen(word), &ids[count++]));
        ids[count++] = DUNNOCK_LM_END;
    }
}

static size_t word_by_word(void) {
    dunnock_lm_state state = begin;
    for (size_t i = 0; i < count; i++) {
        dunnock_lm_advance(lm, &state, ids[i], &scores[i]);
        if (ids[i] == DUNNOCK_LM_END) state = begin;
    }
    return count;
}

static size_t sentence_by_sentence(void) {
    dunnock_lm_state state = begin;
    for (size_t start = 0, end = 0; end < count; start = end) {
        while (ids[end++] != DUNNOCK_LM_END) {}
        dunnock_lm_score_ids(lm, &state, ids + start, end - start, scores + start);
    }
    return count;
}

static size_t one_batch(void) {
    dunnock_lm_state state = begin;
    dunnock_lm_score_ids(lm, &state, ids, count, scores);
    return count;
}

/* The top three before each word, given its first `letters` bytes. */
static size_t predict(size_t letters) {
    dunnock_lm_state state = begin;
    size_t i, found, length;
    for (i = 0; i < count && i < PREDICTIONS; i++) {
        char word[256];
        dunnock_lm_prediction best[3];
        if (dunnock_lm_word(lm, ids[i], word, sizeof word, &length) != DUNNOCK_OK) length = 0;
        dunnock_lm_predict(lm, &state, word, length < letters ? length : letters, best, 3, &found);
        dunnock_lm_advance(lm, &state, ids[i], &scores[i]);
        if (ids[i] == DUNNOCK_LM_END) state = begin;
    }
    return i;
}

static size_t predict_word(void) { return predict(0); }
static size_t predict_after_one_letter(void) { return predict(1); }
static size_t predict_after_two_letters(void) { return predict(2); }

/* Overwrites the processor's caches, so that one run does not warm the next. */
static void evict(void) {
    static volatile char filler[128 << 20];
    for (size_t i = 0; i < sizeof filler; i += 64) filler[i]++;
}

static void report(const char *name, size_t (*run)(void)) {
    double best = 0;
    for (int repeat = 0; repeat < 3; repeat++) {
        evict();
        clock_t start = clock();
        double rate = (double)run() * CLOCKS_PER_SEC / (double)(clock() - start);
        if (rate > best) best = rate;
    }
    printf("%s %.0f\n", name, best);
}
#define REPORT(run) report(#run, run)

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    static char memory[8192];
    dunnock_model model = map_model(argv[1]);
    dunnock_lm_config config = {sizeof config, strcmp(argv[3], "fixed") ? DUNNOCK_SCORING_F32 : DUNNOCK_SCORING_FIXED};
    check(dunnock_lm_init(memory, sizeof memory, &model, &config, &lm));
    check(dunnock_lm_begin(lm, &begin));
    read_ids(argv[2]);
    if (argc > 4) {
        REPORT(predict_word);
        REPORT(predict_after_one_letter);
        REPORT(predict_after_two_letters);
    } else {
        REPORT(word_by_word);
        REPORT(sentence_by_sentence);
        REPORT(one_batch);
    }
    return 0;
}
