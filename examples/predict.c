/* A keyboard's suggestions: predict MODEL "words so far" [start of the next word] */
#include <math.h>
#include <string.h>

#include "model_file.h"

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: %s MODEL CONTEXT [PREFIX]\n", argv[0]);
        return 2;
    }
    static unsigned char memory[2048];
    dunnock_model model = map_model(argv[1]);
    dunnock_lm *lm;
    check(dunnock_lm_init(memory, sizeof memory, &model, NULL, &lm));

    dunnock_lm_state state;
    dunnock_lm_text_score context;
    check(dunnock_lm_begin(lm, &state));
    check(dunnock_lm_score_text(lm, &state, argv[2], strlen(argv[2]), &context));

    const char *prefix = argc > 3 ? argv[3] : "";
    dunnock_lm_prediction best[3];
    size_t count;
    check(dunnock_lm_predict(lm, &state, prefix, strlen(prefix), best, 3, &count));
    for (size_t i = 0; i < count; i++) {
        char word[256];
        check(dunnock_lm_word(lm, best[i].word, word, sizeof word, NULL));
        printf("%.3f %s\n", exp(best[i].score), word);
    }
    return 0;
}
