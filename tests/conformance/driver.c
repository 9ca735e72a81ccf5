/* Prints the fixed-point result of each line of cases.tsv. It runs on a host and, with semihosting, on a Cortex-M.
 * With -DONLY=WITH_LM and the like, it calls one engine and reports the stack that it took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/cortex-m/meter.h"
#include "dunnock.h"

#define WITH_LM 1
#define WITH_TRANSLATE 2
#define WITH_PARSE 3
#define WITH_HMM 4
#define WITH_DICTATION 5
#define WITH_COMMANDS 6
#define WITH_CTC 7
#define WITH_EXTRAS 8
#define WITH_INTERPRETER 9
#ifndef ONLY
#define ONLY 0
#endif
#define HAS(engine) (ONLY == 0 || ONLY == WITH_##engine)

static uint32_t model_bytes[128 * 1024];
static unsigned char workspace[2560 * 1024];
static int16_t samples[64 * 1024];
static float scores[2048];
static char text[4096];
static dunnock_model model;

#define CHECK(call) check(call, #call)
static void check(int32_t status, const char *call) {
    if (status == DUNNOCK_OK) return;
    fprintf(stderr, "%s: %s\n", call, dunnock_status_text(status));
    exit(1);
}

#define CONFIG(T)                                                                                                      \
    static dunnock_##T##_config config;                                                                                \
    static dunnock_##T *T;                                                                                             \
    CHECK(dunnock_##T##_config_default(&config, sizeof config));                                                       \
    config.scoring = DUNNOCK_SCORING_FIXED
#define INIT(T) CHECK(dunnock_##T##_init(workspace, sizeof workspace, &model, &config, &T))

static size_t read_file(const char *name, void *bytes, size_t capacity) {
    FILE *file = fopen(name, "rb");
    size_t length = file ? fread(bytes, 1, capacity, file) : 0;
    if (length == 0 || length == capacity) check(DUNNOCK_ERROR_BAD_ARGUMENT, name);
    fclose(file);
    return length;
}

static void print_scored(const char *words, float score) {
    uint32_t bits;
    memcpy(&bits, &score, sizeof bits);
    printf("\t%s %08lx", words, (unsigned long)bits);
}

static void score(char *input) {
    dunnock_lm_text_score total;
    CONFIG(lm);
    INIT(lm);
    CHECK(dunnock_lm_score_text(lm, NULL, input, strlen(input), &total));
    print_scored(input, total.score);
}

static void predict(char *input) {
    dunnock_lm_text_score total;
    dunnock_lm_state state;
    dunnock_lm_prediction best[3];
    size_t count;
    CONFIG(lm);
    INIT(lm);
    CHECK(dunnock_lm_begin(lm, &state));
    CHECK(dunnock_lm_score_text(lm, &state, input, strlen(input), &total));
    CHECK(dunnock_lm_predict(lm, &state, NULL, 0, best, 3, &count));
    for (size_t rank = 0; rank < count; rank++) {
        CHECK(dunnock_lm_word(lm, best[rank].word, text, sizeof text, NULL));
        print_scored(text, best[rank].score);
    }
}

static void translate(char *input) {
    static dunnock_translation best[3];
    size_t count;
    CONFIG(translator);
    config.nbest = 3;
    INIT(translator);
    for (int rank = 0; rank < 3; rank++) best[rank].text = text + 1000 * rank, best[rank].text_capacity = 1000;
    CHECK(dunnock_translate_nbest(translator, input, strlen(input), best, 3, &count));
    for (size_t rank = 0; rank < count; rank++) print_scored(best[rank].text, best[rank].score);
}

static void parse_trees(char *input, uint32_t trees) {
    dunnock_parse_result result;
    CONFIG(parser);
    config.trees = trees;
    config.max_words = 12;
    int32_t status = dunnock_parser_init(workspace, sizeof workspace, &model, &config, &parser);
    if (ONLY && status == DUNNOCK_ERROR_UNSUPPORTED) return;
    CHECK(status);
    /* A parser learns from its first sentence how to search the next. */
    for (int turn = 0; turn < 2; turn++) CHECK(dunnock_parser_parse(parser, input, strlen(input), &result));
    while (result.found) {
        CHECK(dunnock_parser_tree(parser, text, sizeof text, NULL));
        print_scored(text, result.score);
        CHECK(dunnock_parser_meaning(parser, text, sizeof text, NULL));
        printf(" %s", text);
        CHECK(dunnock_parser_next(parser, &result));
    }
}

static void parse(char *input) { parse_trees(input, 2); }

static void parse_best(char *input) { parse_trees(input, 1); }

static void tag(char *input) {
    uint32_t symbols[32], path[32];
    dunnock_hmm_input steps = {DUNNOCK_HMM_SYMBOLS, symbols, 0};
    dunnock_hmm_result result;
    CONFIG(hmm);
    INIT(hmm);
    for (char *word = strtok(input, " "); word; word = strtok(NULL, " "))
        CHECK(dunnock_hmm_symbol(hmm, word, strlen(word), &symbols[steps.steps++]));
    CHECK(dunnock_hmm_decode(hmm, &steps, path, 32, &result));
    for (size_t step = 0; step < result.steps; step++) {
        CHECK(dunnock_hmm_state_name(hmm, path[step], text, sizeof text, NULL));
        printf("\t%s", text);
    }
}

static size_t read_numbers(char *input, float *values) {
    size_t count = 0;
    for (char *word = strtok(input, " "); word; word = strtok(NULL, " ")) values[count++] = strtof(word, NULL);
    return count;
}

static void decode(char *input) {
    float values[64];
    uint32_t path[32];
    dunnock_hmm_input steps = {DUNNOCK_HMM_VECTORS, values, read_numbers(input, values) / 2};
    dunnock_hmm_result best, all;
    CONFIG(hmm);
    INIT(hmm);
    CHECK(dunnock_hmm_decode(hmm, &steps, path, 32, &best));
    CHECK(dunnock_hmm_posteriors(hmm, &steps, NULL, 0, &all));
    for (size_t step = 0; step < best.steps; step++) printf("\t%lu", (unsigned long)path[step]);
    printf("\t%ld\t%ld", (long)best.exact_score, (long)all.exact_score);
}

static void print_words(const dunnock_asr_word *words, size_t count) {
    for (const dunnock_asr_word *word = words; word < words + count; word++)
        printf(" %.*s:%lu-%lu", (int)word->length, word->text, (unsigned long)word->start_ms,
               (unsigned long)word->end_ms);
}

#define PRINT_UTTERANCE(T)                                                                                             \
    do {                                                                                                               \
        static dunnock_asr_word words[64];                                                                             \
        dunnock_asr_result result;                                                                                     \
        size_t found;                                                                                                  \
        CHECK(dunnock_##T##_words(T, 0, words, 64, &found));                                                           \
        CHECK(dunnock_##T##_describe(T, 0, &result));                                                                  \
        CHECK(dunnock_##T##_text(T, 0, text, sizeof text, NULL));                                                      \
        if (found > 0) print_scored(text, result.score);                                                               \
        print_words(words, found);                                                                                     \
    } while (0)

#define PRINT_SLOTS(T, count)                                                                                          \
    for (uint32_t index = 0; index < count; index++) {                                                                 \
        dunnock_slot slot;                                                                                             \
        CHECK(dunnock_##T##_slot(T, index, &slot, text, sizeof text, NULL));                                           \
        printf(" %.*s=%s", (int)slot.name_length, slot.name, text);                                                    \
    }

static void transcribe(char *input) {
    size_t count = read_file(input, samples, sizeof samples) / sizeof *samples, taken;
    uint32_t ended = 1;
    CONFIG(asr);
    config.cache_bytes = 256 * 1024;
    INIT(asr);
    for (size_t done = 0; ended; done += taken) {
        CHECK(dunnock_asr_feed(asr, samples + done, count - done, &taken, &ended));
        if (!ended) CHECK(dunnock_asr_finish(asr));
        PRINT_UTTERANCE(asr);
    }
}

static void print_event(const dunnock_listener *listener, uint32_t event) {
    dunnock_listener_result result;
    CHECK(dunnock_listener_describe(listener, &result));
    CHECK(dunnock_listener_text(listener, text, sizeof text, NULL));
    print_scored(text, result.score);
    const char *kind = event == DUNNOCK_EVENT_KEYWORD   ? "keyword"
                       : event == DUNNOCK_EVENT_COMMAND ? "command"
                                                        : "rejected";
    printf(" %s %.*s", kind, (int)result.intent_length, result.intent);
    PRINT_SLOTS(listener, result.slots);
}

static void listen(char *input) {
    static const dunnock_list_entry entry = {"name", 4, "Zo\xc3\xab", 4, "A B C", 5};
    size_t count = read_file(input, samples, sizeof samples) / sizeof *samples, done = 0, taken;
    uint32_t event;
    CONFIG(listener);
    config.sensitivity = 1;
    CHECK(dunnock_listener_init(workspace, sizeof workspace, &model, &config, &entry, 1, &listener));
    while (CHECK(dunnock_listener_feed(listener, samples + done, count - done, &taken, &event)), event)
        done += taken, print_event(listener, event);
    while (CHECK(dunnock_listener_finish(listener, &event)), event) print_event(listener, event);
}

static void rescore(char *input) {
    static unsigned char room[256 * 1024];
    dunnock_rescorer *rescorer;
    CONFIG(translator);
    config.nbest = 100;
    INIT(translator);
    CHECK(dunnock_rescorer_init(room, sizeof room, &model, NULL, &rescorer));
    CHECK(dunnock_rescorer_translate(rescorer, translator, input, strlen(input), text, sizeof text, NULL));
    printf("\t%s", text);

    dunnock_translation best = {.text = text, .text_capacity = sizeof text};
    size_t count;
    float score;
    CHECK(dunnock_translate_nbest(translator, "Thank you.", 10, &best, 1, &count));
    CHECK(dunnock_rescorer_set_source(rescorer, "Thank you.", 10));
    CHECK(dunnock_rescorer_score(rescorer, text, best.text_length, best.score, NULL, 0, &score));
    print_scored(text, score);
}

static void spell(char *input) {
    CONFIG(transliterator);
    INIT(transliterator);
    CHECK(dunnock_transliterate(transliterator, input, strlen(input), text, sizeof text, NULL));
    printf("\t%s", text);
}

static void decode_letters(char *input) {
    size_t width = 29, count = read_file(input, scores, sizeof scores) / sizeof *scores / width, taken;
    dunnock_listener_result command;
    uint32_t ended = 1;
    CONFIG(ctc);
    INIT(ctc);
    for (size_t done = 0; ended; done += taken) {
        CHECK(dunnock_ctc_feed(ctc, scores + done * width, count - done, width, &taken, &ended));
        if (!ended) CHECK(dunnock_ctc_finish(ctc));
        PRINT_UTTERANCE(ctc);
        CHECK(dunnock_ctc_command(ctc, &command));
        PRINT_SLOTS(ctc, command.slots);
    }
}

static void interpret(char *input) {
    size_t count = read_file(input, samples, sizeof samples) / sizeof *samples, taken, length;
    dunnock_asr_result result;
    uint32_t ended = 1;
    CONFIG(interpreter);
    config.cache_bytes = 256 * 1024;
    INIT(interpreter);
    for (size_t done = 0; ended; done += taken) {
        CHECK(dunnock_interpreter_feed(interpreter, samples + done, count - done, &taken, &ended));
        if (!ended) CHECK(dunnock_interpreter_finish(interpreter));
        CHECK(dunnock_interpreter_describe(interpreter, &result));
        CHECK(dunnock_interpreter_transcript(interpreter, text, sizeof text, &length));
        if (length == 0) continue;
        print_scored(text, result.score);
        CHECK(dunnock_interpreter_translation(interpreter, text, sizeof text, NULL));
        printf(" %s", text);
    }
}

static const struct {
    const char *name;
    void (*run)(char *input);
} kinds[] = {
    {"score", HAS(LM) ? score : NULL},
    {"predict", HAS(LM) ? predict : NULL},
    {"translate", HAS(TRANSLATE) ? translate : NULL},
    {"parse", HAS(PARSE) ? parse : NULL},
    {"best", HAS(PARSE) ? parse_best : NULL},
    {"tag", HAS(HMM) ? tag : NULL},
    {"decode", HAS(HMM) ? decode : NULL},
    {"transcribe", HAS(DICTATION) ? transcribe : NULL},
    {"listen", HAS(COMMANDS) ? listen : NULL},
    {"rescore", HAS(EXTRAS) ? rescore : NULL},
    {"spell", HAS(EXTRAS) ? spell : NULL},
    {"ctc", HAS(CTC) ? decode_letters : NULL},
    {"interpret", HAS(INTERPRETER) ? interpret : NULL},
};

/* Ends the text at `separator`, and gives what follows. */
static char *split(char *start, char separator) {
    char *end = strchr(start, separator);
    *end = 0;
    return end + 1;
}

int main(void) {
    static char cases[8192];
    meter_start();
    read_file("cases.tsv", cases, sizeof cases);
    for (char *kind = cases, *next; *kind; kind = next) {
        next = split(kind, '\n');
        char *name = split(kind, '\t'), *input = split(name, '\t');
        CHECK(dunnock_model_open(model_bytes, read_file(name, model_bytes, sizeof model_bytes), 0, &model));
        printf("%s", kind);
        for (size_t index = 0; index < sizeof kinds / sizeof *kinds; index++)
            if (kinds[index].run && strcmp(kind, kinds[index].name) == 0) kinds[index].run(input);
        putchar('\n');
    }
    if (ONLY) fprintf(stderr, "stack_bytes %lu\n", meter_stack_bytes());
    return 0;
}
