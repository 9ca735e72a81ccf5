/* What the C examples share: reporting a status, and mapping a model file on a POSIX system.
 * Firmware would pass the address of the model in flash instead. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dunnock.h"

static inline void check(int32_t status) {
    if (status != DUNNOCK_OK) {
        fprintf(stderr, "error: %s\n", dunnock_status_text(status));
        exit(1);
    }
}

static inline dunnock_model map_model(const char *path) {
    struct stat info;
    void *bytes = MAP_FAILED;
    int file = open(path, O_RDONLY);
    if (file >= 0 && fstat(file, &info) == 0)
        bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        perror(path);
        exit(1);
    }
    close(file);
    dunnock_model model;
    check(dunnock_model_open(bytes, (size_t)info.st_size, 0, &model));
    return model;
}
