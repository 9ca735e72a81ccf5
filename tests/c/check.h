/* What the C test programs share. */
#include <stdio.h>
#include <stdlib.h>

#include "dunnock.h"

#define CHECK(condition)                                                   \
    do {                                                                   \
        if (!(condition)) {                                                \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                       \
        }                                                                  \
    } while (0)

#define OK(call) CHECK((call) == DUNNOCK_OK)
#define FAILS(name, call) CHECK((call) == DUNNOCK_ERROR_##name)

static inline unsigned char *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    *length = (size_t)ftell(file);
    rewind(file);
    unsigned char *bytes = calloc(*length + 1, 1);
    CHECK(bytes && fread(bytes, 1, *length, file) == *length);
    fclose(file);
    return bytes;
}

static inline dunnock_model open_model(const char *path) {
    size_t length;
    unsigned char *bytes = read_file(path, &length);
    dunnock_model model;
    OK(dunnock_model_open(bytes, length, 0, &model));
    return model;
}
