/* The rescoring calls. The argument is a translator to French, tuned with one score that is 1 for the best. */
#include <math.h>
#include <string.h>

#include "check.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    dunnock_model model = open_model(argv[1]);
    dunnock_rescorer_config config;
    OK(dunnock_rescorer_config_default(&config, sizeof config));
    size_t bytes, count;
    config.max_words = 0;
    FAILS(BAD_ARGUMENT, dunnock_rescorer_size(&model, &config, &bytes));
    config.max_words = 5;
    OK(dunnock_rescorer_size(&model, &config, &bytes));
    char *memory = malloc(bytes + 1);
    dunnock_rescorer *rescorer;
    FAILS(SHORT_WORKSPACE, dunnock_rescorer_init(memory + 1, bytes - 1, &model, &config, &rescorer));
    OK(dunnock_rescorer_init(memory + 1, bytes, &model, &config, &rescorer));
    OK(dunnock_rescorer_score_count(rescorer, &count));
    CHECK(count == 1);

    float own[3] = {0, 1, NAN}, plain, favoured;
    FAILS(WRONG_ORDER, dunnock_rescorer_score(rescorer, "Merci", 5, 0, NULL, 0, &plain));
    FAILS(PAST_LIMIT, dunnock_rescorer_set_source(rescorer, "a b c d e f", 11));
    OK(dunnock_rescorer_set_source(rescorer, "Thank you", 9));
    OK(dunnock_rescorer_score(rescorer, "Merci", 5, -1, own, 1, &plain));
    OK(dunnock_rescorer_score(rescorer, "Merci", 5, -1, own + 1, 1, &favoured));
    CHECK(favoured > plain);
    FAILS(BAD_ARGUMENT, dunnock_rescorer_score(rescorer, "Merci", 5, -1, own, 2, &plain));
    FAILS(NOT_FINITE, dunnock_rescorer_score(rescorer, "Merci", 5, -1, own + 2, 1, &plain));
    FAILS(NOT_FINITE, dunnock_rescorer_score(rescorer, "Merci", 5, INFINITY, NULL, 0, &plain));
    FAILS(INVALID_UTF8, dunnock_rescorer_score(rescorer, "\xe9", 1, -1, NULL, 0, &plain));
    FAILS(NULL_POINTER, dunnock_rescorer_score(rescorer, "Merci", 5, -1, NULL, 1, &plain));
    FAILS(NULL_POINTER, dunnock_rescorer_translate(rescorer, NULL, "Thank you", 9, NULL, 0, NULL));
    free(memory);
    free((void *)model.bytes);
    return 0;
}
