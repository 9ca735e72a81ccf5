/* Transcribes 16-bit mono PCM from standard input, as it arrives: a line for each utterance.
 *
 *   cc -O2 -I include examples/transcribe.c target/release/libdunnock.a -lm -o transcribe
 *   arecord -q -t raw -f S16_LE -r 16000 | ./transcribe en-us.dnk 16000
 */
#include "model_file.h"

/* An utterance lasts a minute at most, so this is room enough. */
static char text[16384];

static void print_utterance(const dunnock_asr *asr) {
    size_t length;
    check(dunnock_asr_text(asr, 0, text, sizeof text, &length));
    fputs("\r\033[K", stderr);
    if (length > 0) puts(text);
    fflush(stdout);
}

static void show_partial(dunnock_asr *asr) {
    size_t length;
    check(dunnock_asr_partial(asr, text, sizeof text, &length));
    fprintf(stderr, "\r\033[K%s", text + (length > 70 ? length - 70 : 0));
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s MODEL [SAMPLE_RATE] < audio.raw\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);

    size_t size;
    dunnock_asr_config config;
    check(dunnock_asr_config_default(&config, sizeof config));
    if (argc > 2) config.sample_rate = (uint32_t)atoi(argv[2]);
    check(dunnock_asr_size(&model, &config, &size));
    void *workspace = malloc(size);
    dunnock_asr *asr;
    check(dunnock_asr_init(workspace, size, &model, &config, &asr));

    int16_t block[1600];
    size_t count;
    while ((count = fread(block, sizeof *block, sizeof block / sizeof *block, stdin)) > 0) {
        size_t done = 0, taken;
        uint32_t ended;
        do {
            check(dunnock_asr_feed(asr, block + done, count - done, &taken, &ended));
            done += taken;
            if (ended) print_utterance(asr);
        } while (ended);
        show_partial(asr);
    }
    check(dunnock_asr_finish(asr));
    print_utterance(asr);
    free(workspace);
    return 0;
}
