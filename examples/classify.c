/* Classifies each argument with a saved model:
 *
 *     cc classify.c $(pkg-config --cflags --libs textgraft) -o classify
 *     ./classify tickets.tg 'I was charged twice' 'Where is my parcel?'
 */
#include <stdio.h>
#include <string.h>

#include <textgraft.h>

static tg_status classify(const tg_model *model, const char *words, tg_error *error) {
    tg_text text = {words, strlen(words)};
    tg_prediction answer;
    tg_status status = tg_predict(model, &text, 1, 0, &answer, NULL, error);
    if (status == TG_OK)
        printf("%s\t%f\t%s\n", tg_model_class_name(model, answer.label), answer.confidence,
               answer.abstention == TG_ANSWERED ? "" : tg_abstention_name(answer.abstention));
    return status;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: classify MODEL TEXT...\n", stderr);
        return 2;
    }
    tg_model *model = NULL;
    tg_error error;
    tg_status status = tg_model_load(argv[1], &model, &error);
    for (int i = 2; i < argc && status == TG_OK; i++)
        status = classify(model, argv[i], &error);
    if (status != TG_OK)
        fprintf(stderr, "%s\n", error.message);
    tg_model_free(model);
    return status != TG_OK;
}
