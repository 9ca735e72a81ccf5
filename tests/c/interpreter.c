/* interpreter MODEL AUDIO: the audio says "go forward ten meters". */
#include <string.h>

#include "check.h"

int main(int argc, char **argv) {
    CHECK(argc == 3);
    dunnock_model model = open_model(argv[1]);
    size_t bytes, size, taken, count;
    const int16_t *samples = (const int16_t *)read_file(argv[2], &bytes);

    for (uint32_t scoring = 0; scoring < 2; scoring++) {
        dunnock_interpreter_config config;
        OK(dunnock_interpreter_config_default(&config, sizeof config));
        config.scoring = scoring;
        OK(dunnock_interpreter_size(&model, &config, &size));
        void *memory = malloc(size);
        dunnock_interpreter *interpreter;
        FAILS(SHORT_WORKSPACE, dunnock_interpreter_init(memory, size - 1, &model, &config, &interpreter));
        OK(dunnock_interpreter_init(memory, size, &model, &config, &interpreter));
        OK(dunnock_interpreter_set_glossary(interpreter, "ten\tDIX", 7));

        for (int round = 0; round < 2; round++) {
            uint32_t ended;
            char text[64];
            dunnock_asr_word words[4];
            dunnock_asr_result result;
            OK(dunnock_interpreter_feed(interpreter, samples, bytes / 2, &taken, &ended));
            OK(dunnock_interpreter_partial(interpreter, text, sizeof text, NULL));
            CHECK(strncmp(text, "go", 2) == 0);
            if (!ended) OK(dunnock_interpreter_finish(interpreter));
            OK(dunnock_interpreter_transcript(interpreter, text, sizeof text, NULL));
            CHECK(strcmp(text, "Go forward ten meters!") == 0);
            FAILS(SHORT_BUFFER, dunnock_interpreter_translation(interpreter, text, 4, &count));
            OK(dunnock_interpreter_translation(interpreter, text, count + 1, NULL));
            CHECK(strstr(text, "DIX") != NULL);
            OK(dunnock_interpreter_words(interpreter, words, 4, &count));
            OK(dunnock_interpreter_describe(interpreter, &result));
            CHECK(count == 4 && result.complete && result.frames > 100);
            OK(dunnock_interpreter_reset(interpreter));
            OK(dunnock_interpreter_transcript(interpreter, text, sizeof text, &count));
            CHECK(count == 0);
        }
        config.translation_weight = -1;
        FAILS(BAD_ARGUMENT, dunnock_interpreter_size(&model, &config, &size));
        free(memory);
    }
    return 0;
}
