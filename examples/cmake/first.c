/* Translates a sentence: first_c MODEL SENTENCE */
#include <dunnock.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    dunnock_model *model = NULL;
    dunnock_translator *translator = NULL;
    char text[4096];
    int32_t status = argc == 3 ? dunnock_model_load(argv[1], 0, &model) : DUNNOCK_ERROR_BAD_ARGUMENT;
    if (status == DUNNOCK_OK) status = dunnock_translator_create(model, NULL, &translator);
    if (status == DUNNOCK_OK) status = dunnock_translate(translator, argv[2], strlen(argv[2]), text, sizeof text, NULL);
    puts(status == DUNNOCK_OK ? text : dunnock_status_text(status));
    dunnock_destroy(translator);
    dunnock_model_unload(model);
    return status != DUNNOCK_OK;
}
