/* The transliteration calls. The argument is a model from Cyrillic to Latin letters. */
#include <string.h>

#include "check.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    dunnock_model model = open_model(argv[1]);
    dunnock_transliterator_config config;
    OK(dunnock_transliterator_config_default(&config, sizeof config));
    size_t bytes, length;
    FAILS(WRONG_KIND, dunnock_rescorer_size(&model, NULL, &bytes));
    for (config.scoring = DUNNOCK_SCORING_F32; config.scoring <= DUNNOCK_SCORING_FIXED; config.scoring++) {
        OK(dunnock_transliterator_size(&model, &config, &bytes));
        char *memory = malloc(bytes), text[16], overlong[131] = "";
        dunnock_transliterator *transliterator;
        FAILS(SHORT_WORKSPACE, dunnock_transliterator_init(memory, bytes - 1, &model, &config, &transliterator));
        OK(dunnock_transliterator_init(memory, bytes, &model, &config, &transliterator));
        FAILS(SHORT_BUFFER, dunnock_transliterate(transliterator, "Щука", 8, text, 7, &length));
        OK(dunnock_transliterate(transliterator, "Щука", 8, text, length + 1, NULL));
        CHECK(strcmp(text, "Shchuka") == 0);
        FAILS(UNKNOWN_WORD, dunnock_transliterate(transliterator, "pike", 4, text, sizeof text, NULL));
        for (int letter = 0; letter < 65; letter++) strcat(overlong, "а");
        FAILS(PAST_LIMIT, dunnock_transliterate(transliterator, overlong, 130, text, sizeof text, NULL));
        free(memory);
    }
    free((void *)model.bytes);
    return 0;
}
