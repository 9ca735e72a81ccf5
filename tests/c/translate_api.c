/* The translation calls. The arguments are the tests' small translator and a model of another kind. */
#include <math.h>
#include <string.h>

#include "check.h"

static void plain(dunnock_translator *translator) {
    char text[13];
    size_t length;
    FAILS(SHORT_BUFFER, dunnock_translate(translator, "une maison bleue", 16, NULL, 0, &length));
    FAILS(SHORT_BUFFER, dunnock_translate(translator, "une maison bleue", 16, text, length, &length));
    CHECK(length == 12 && text[0] == 0);
    OK(dunnock_translate(translator, "une maison bleue", 16, text, length + 1, NULL));
    CHECK(strcmp(text, "a blue house") == 0);
    OK(dunnock_translate(translator, NULL, 0, text, sizeof text, &length));
    CHECK(length == 0);
    FAILS(INVALID_UTF8, dunnock_translate(translator, "caf\xe9", 4, text, sizeof text, NULL));
    FAILS(NULL_POINTER, dunnock_translate(translator, NULL, 4, text, sizeof text, NULL));
    FAILS(NULL_POINTER, dunnock_translate(NULL, "une", 3, text, sizeof text, NULL));

    FAILS(BAD_ARGUMENT, dunnock_translator_set_glossary(translator, "no tab", 6));
    FAILS(PAST_LIMIT, dunnock_translator_set_glossary(translator, "a\tb\nc\td", 7));
    OK(dunnock_translator_set_glossary(translator, "maison\thome", 11));
    OK(dunnock_translate(translator, "une maison", 10, text, sizeof text, NULL));
    CHECK(strcmp(text, "a home") == 0);
    OK(dunnock_translator_set_glossary(translator, NULL, 0));
}

static void detailed(dunnock_translator *translator) {
    char texts[2][32];
    dunnock_phrase phrases[3];
    dunnock_translation list[3] = {{.text = texts[0], .text_capacity = 32, .phrases = phrases, .phrase_capacity = 2},
                                   {.text = texts[1], .text_capacity = 32}};
    size_t count;
    FAILS(BAD_ARGUMENT, dunnock_translate_nbest(translator, "une", 3, list, 3, &count));
    FAILS(SHORT_BUFFER, dunnock_translate_nbest(translator, "une maison bleue", 16, list, 2, &count));
    list[0].phrase_capacity = list[0].phrase_count;
    OK(dunnock_translate_nbest(translator, "une maison bleue", 16, list, 2, &count));
    CHECK(count == 2 && strcmp(texts[0], "a blue house") == 0 && strcmp(texts[1], texts[0]) != 0);
    CHECK(phrases[1].target_start == 2 && phrases[1].target_end == 6 && phrases[1].source_start == 11);
    CHECK(phrases[1].source_word_start == 2 && list[0].score > list[1].score && list[0].pieces == 1);

    const char *name = NULL;
    size_t name_length = 0, index;
    float weight, sum = 0;
    for (index = 0; dunnock_translator_feature(translator, index, &name, &name_length, &weight) == DUNNOCK_OK; index++)
        sum += weight * list[1].features[index];
    CHECK(index == list[1].feature_count && fabs(sum - list[1].score) < 1e-3);
    CHECK(name_length == 2 && memcmp(name, "LM", 2) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    dunnock_model model = open_model(argv[1]), other = open_model(argv[2]);
    dunnock_translator_config config;
    OK(dunnock_translator_config_default(&config, sizeof config));
    config.nbest = 2;
    config.glossary_entries = 1;
    size_t bytes;
    FAILS(WRONG_KIND, dunnock_translator_size(&other, &config, &bytes));
    for (config.scoring = DUNNOCK_SCORING_F32; config.scoring <= DUNNOCK_SCORING_FIXED; config.scoring++) {
        OK(dunnock_translator_size(&model, &config, &bytes));
        char *memory = malloc(bytes + 3);
        dunnock_translator *translator;
        FAILS(SHORT_WORKSPACE, dunnock_translator_init(memory + 3, bytes - 1, &model, &config, &translator));
        OK(dunnock_translator_init(memory + 3, bytes, &model, &config, &translator));
        plain(translator);
        detailed(translator);
        free(memory);
    }
    free((void *)model.bytes);
    free((void *)other.bytes);
    return 0;
}
