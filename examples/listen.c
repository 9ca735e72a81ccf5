/* Listens for commands in 16-bit mono PCM at 16 kHz from standard input. Any further arguments are entries
 * for the grammar's list <contact>.
 *
 *   cc -O2 -I include examples/listen.c target/release/libdunnock.a -lm -o listen
 *   arecord -q -t raw -f S16_LE -r 16000 | ./listen home.dnk "Mary Jones" "Peter"
 */
#include "model_file.h"

#include <string.h>

static void report(const dunnock_listener *listener, uint32_t event) {
    static char text[32768];
    dunnock_listener_result result;
    check(dunnock_listener_describe(listener, &result));
    check(dunnock_listener_text(listener, text, sizeof text, NULL));
    if (event == DUNNOCK_EVENT_KEYWORD) printf("heard %s", text);
    if (event == DUNNOCK_EVENT_REJECTED) printf("pardon?");
    printf("%.*s", (int)result.intent_length, result.intent);
    for (uint32_t index = 0; index < result.slots; index++) {
        dunnock_slot slot;
        check(dunnock_listener_slot(listener, index, &slot, text, sizeof text, NULL));
        printf(" %.*s=%s", (int)slot.name_length, slot.name, text);
    }
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s MODEL [CONTACT...] < audio.raw\n", argv[0]);
        return 2;
    }
    dunnock_model model = map_model(argv[1]);

    dunnock_list_entry *entries = calloc((size_t)argc, sizeof *entries);
    size_t entry_count = 0;
    for (char **name = argv + 2; *name; name++) {
        dunnock_list_entry entry = {"contact", strlen("contact"), *name, strlen(*name), NULL, 0};
        int32_t status = dunnock_listener_check_entry(&model, &entry);
        if (status == DUNNOCK_OK) entries[entry_count++] = entry;
        else fprintf(stderr, "leaving out %s: %s\n", *name, dunnock_status_text(status));
    }

    size_t size;
    check(dunnock_listener_size(&model, NULL, entries, entry_count, &size));
    void *workspace = malloc(size);
    dunnock_listener *listener;
    check(dunnock_listener_init(workspace, size, &model, NULL, entries, entry_count, &listener));
    free(entries);

    int16_t block[1600];
    size_t count;
    uint32_t event;
    while ((count = fread(block, sizeof *block, sizeof block / sizeof *block, stdin)) > 0) {
        size_t done = 0, taken;
        do {
            check(dunnock_listener_feed(listener, block + done, count - done, &taken, &event));
            done += taken;
            if (event != DUNNOCK_EVENT_NONE) report(listener, event);
        } while (event != DUNNOCK_EVENT_NONE);
    }
    do {
        check(dunnock_listener_finish(listener, &event));
        if (event != DUNNOCK_EVENT_NONE) report(listener, event);
    } while (event != DUNNOCK_EVENT_NONE);
    free(workspace);
    return 0;
}
