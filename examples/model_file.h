/* What the C examples share: reporting a status, and loading a model for the life of the program.
 * Firmware would pass the address of the model in flash to dunnock_model_open instead. */
#include <stdio.h>
#include <stdlib.h>

#include "dunnock.h"

static inline void check(int32_t status) {
    if (status != DUNNOCK_OK) {
        fprintf(stderr, "error: %s\n", dunnock_status_text(status));
        exit(1);
    }
}

static inline dunnock_model map_model(const char *path) {
    /* One that stays reachable, so that leak checkers know that it is meant to last. */
    static dunnock_model *volatile kept;
    dunnock_model *model;
    int32_t status = dunnock_model_load(path, 0, &model);
    if (status == DUNNOCK_ERROR_FILE) perror(path);
    check(status);
    kept = model;
    return *kept;
}
