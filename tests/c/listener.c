/* listener MODEL AUDIO: the grammar is `go <way> {way} ten meters`, with the list <way>. */
#include <string.h>

#include "check.h"

static dunnock_list_entry entry(const char *list, const char *text, const char *phones) {
    dunnock_list_entry made = {list, strlen(list), text, strlen(text), phones, strlen(phones)};
    return made;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    dunnock_model model = open_model(argv[1]);
    size_t bytes, size, taken, count;
    const int16_t *samples = (const int16_t *)read_file(argv[2], &bytes);

    dunnock_list_entry bad[] = {entry("way", "qqzzx", ""), entry("other", "left", ""), entry("way", "x", "F Q9")};
    FAILS(UNKNOWN_WORD, dunnock_listener_check_entry(&model, &bad[0]));
    FAILS(BAD_ARGUMENT, dunnock_listener_check_entry(&model, &bad[1]));
    FAILS(BAD_ARGUMENT, dunnock_listener_size(&model, NULL, &bad[2], 1, &size));

    dunnock_list_entry entries[] = {entry("way", "Backward", ""), entry("way", "Fwd", "F AO1 R W ER0 D")};
    OK(dunnock_listener_size(&model, NULL, entries, 2, &size));
    void *memory = malloc(size);
    dunnock_listener *listener;
    FAILS(SHORT_WORKSPACE, dunnock_listener_init(memory, size - 1, &model, NULL, entries, 2, &listener));
    OK(dunnock_listener_init(memory, size, &model, NULL, entries, 2, &listener));

    for (int round = 0; round < 2; round++) {
        uint32_t event;
        char text[64];
        dunnock_listener_result result;
        dunnock_slot slot;
        dunnock_asr_word words[4];
        OK(dunnock_listener_feed(listener, samples, bytes / 2, &taken, &event));
        if (event == DUNNOCK_EVENT_NONE) OK(dunnock_listener_finish(listener, &event));
        CHECK(event == DUNNOCK_EVENT_COMMAND);
        OK(dunnock_listener_text(listener, text, sizeof text, NULL));
        CHECK(strcmp(text, "go Fwd ten meters") == 0);
        OK(dunnock_listener_describe(listener, &result));
        CHECK(result.slots == 1 && result.intent_length == 4 && memcmp(result.intent, "move", 4) == 0);
        OK(dunnock_listener_slot(listener, 0, &slot, text, sizeof text, NULL));
        CHECK(strcmp(text, "Fwd") == 0 && slot.first_word == 1 && slot.words == 1);
        FAILS(BAD_ARGUMENT, dunnock_listener_slot(listener, 1, &slot, text, sizeof text, NULL));
        OK(dunnock_listener_words(listener, words, 4, &count));
        CHECK(count == 4 && words[0].end_ms <= words[1].start_ms);
        OK(dunnock_listener_finish(listener, &event));
        CHECK(event == DUNNOCK_EVENT_NONE);
        FAILS(WRONG_ORDER, dunnock_listener_feed(listener, samples, 1, &taken, &event));
        OK(dunnock_listener_reset(listener));
    }
    free(memory);
    return 0;
}
