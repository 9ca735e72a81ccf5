/* Translates 16-bit mono PCM from standard input, as it arrives: a line for each utterance, with what was
 * said, a tab, and its translation.
 *
 *   cc -O2 -I include examples/interpreter.c target/release/libdunnock.a -lm -o interpreter
 *   arecord -q -t raw -f S16_LE -r 16000 | ./interpreter en-fr.dnk 16000
 */
#include "model_file.h"

/* Neither text is ever longer than 16 KiB. */
static char transcript[16385], translation[16385];

static void print_utterance(const dunnock_interpreter *interpreter) {
    size_t length;
    check(dunnock_interpreter_transcript(interpreter, transcript, sizeof transcript, &length));
    check(dunnock_interpreter_translation(interpreter, translation, sizeof translation, NULL));
    if (length > 0) printf("%s\t%s\n", transcript, translation);
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s MODEL [SAMPLE_RATE] < audio.raw\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);

    size_t size;
    dunnock_interpreter_config config;
    check(dunnock_interpreter_config_default(&config, sizeof config));
    if (argc > 2) config.sample_rate = (uint32_t)atoi(argv[2]);
    check(dunnock_interpreter_size(&model, &config, &size));
    void *workspace = malloc(size);
    dunnock_interpreter *interpreter;
    check(dunnock_interpreter_init(workspace, size, &model, &config, &interpreter));

    int16_t block[1600];
    size_t count;
    while ((count = fread(block, sizeof *block, sizeof block / sizeof *block, stdin)) > 0) {
        size_t done = 0, taken;
        uint32_t ended;
        do {
            check(dunnock_interpreter_feed(interpreter, block + done, count - done, &taken, &ended));
            done += taken;
            if (ended) print_utterance(interpreter);
        } while (ended);
    }
    check(dunnock_interpreter_finish(interpreter));
    print_utterance(interpreter);
    free(workspace);
    return 0;
}
