/* Prints the microseconds that opening a translator takes, first without the checksum and then with it. */
#include <time.h>

#include "../../examples/model_file.h"

enum { REPEATS = 200 };

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    static unsigned char workspace[256 * 1024];
    dunnock_model mapped = map_model(argv[1]), model;
    dunnock_translator *translator;
    const uint32_t flags[] = {DUNNOCK_OPEN_NO_CHECKSUM, 0};
    for (int kind = 0; kind < 2; kind++) {
        clock_t start = clock();
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            check(dunnock_model_open(mapped.bytes, mapped.length, flags[kind], &model));
            check(dunnock_translator_init(workspace, sizeof workspace, &model, NULL, &translator));
        }
        printf("%.0f\n", 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / REPEATS);
    }
    return 0;
}
