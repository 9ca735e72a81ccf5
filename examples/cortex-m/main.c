/* Firmware that listens for commands. In place of a microphone it reads 0.raw, 1.raw and so on: 16-bit PCM at
 * 16 kHz. It prints a line for each event, and an empty line after each recording. It also builds for a desktop.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dunnock.h"
#include "meter.h"
#include "speech_model.h"

#define SAMPLE_RATE 16000

static unsigned char workspace[SPEECH_MODEL_WORKSPACE_BYTES];
static int16_t block[SAMPLE_RATE / 100];
static char text[256];
static uint64_t instructions, samples;

static void check(int32_t status) {
    if (status == DUNNOCK_OK) return;
    fprintf(stderr, "error: %s\n", dunnock_status_text(status));
    exit(1);
}

/* The event, the bits of its score, its words, and then any intent and slots. */
static void report(const dunnock_listener *listener, uint32_t event) {
    dunnock_listener_result result;
    uint32_t bits;
    check(dunnock_listener_describe(listener, &result));
    check(dunnock_listener_text(listener, text, sizeof text, NULL));
    memcpy(&bits, &result.score, sizeof bits);
    const char *name = event == DUNNOCK_EVENT_KEYWORD ? "keyword" : event == DUNNOCK_EVENT_COMMAND ? "command" : "rejected";
    printf("%s\t%08lx\t%s\t%.*s", name, (unsigned long)bits, text, (int)result.intent_length, result.intent);
    for (uint32_t index = 0; index < result.slots; index++) {
        dunnock_slot slot;
        check(dunnock_listener_slot(listener, index, &slot, text, sizeof text, NULL));
        printf("\t%.*s=%s", (int)slot.name_length, slot.name, text);
    }
    putchar('\n');
}

static void listen_to(dunnock_listener *listener, FILE *microphone) {
    size_t count;
    uint32_t event;
    do {
        count = fread(block, sizeof *block, sizeof block / sizeof *block, microphone);
        samples += count;
        size_t done = 0, taken = 0;
        do {
            meter_lap();
            check(count > 0 ? dunnock_listener_feed(listener, block + done, count - done, &taken, &event)
                            : dunnock_listener_finish(listener, &event));
            instructions += meter_lap();
            done += taken;
            if (event != DUNNOCK_EVENT_NONE) report(listener, event);
        } while (event != DUNNOCK_EVENT_NONE);
    } while (count > 0);
}

int main(void) {
    meter_start();
    dunnock_model model;
    dunnock_listener_config config;
    dunnock_listener *listener;
    size_t needed;
    check(dunnock_model_open(speech_model, sizeof speech_model, 0, &model));
    check(dunnock_listener_config_default(&config, sizeof config));
    config.scoring = DUNNOCK_SCORING_FIXED;
    config.sample_rate = SAMPLE_RATE;
    check(dunnock_listener_size(&model, &config, NULL, 0, &needed));
    if (needed > sizeof workspace) {
        fprintf(stderr, "error: the workspace must have %lu bytes\n", (unsigned long)needed);
        return 1;
    }
    check(dunnock_listener_init(workspace, sizeof workspace, &model, &config, NULL, 0, &listener));

    for (int recording = 0;; recording++) {
        snprintf(text, sizeof text, "%d.raw", recording);
        FILE *microphone = fopen(text, "rb");
        if (!microphone) break;
        check(dunnock_listener_reset(listener));
        listen_to(listener, microphone);
        fclose(microphone);
        putchar('\n');
    }
    fprintf(stderr, "workspace_bytes %lu\nstack_bytes %lu\ninstructions_a_second %lu\n", (unsigned long)sizeof workspace,
            meter_stack_bytes(), (unsigned long)(samples > 0 ? instructions * SAMPLE_RATE / samples : 0));
    return 0;
}
