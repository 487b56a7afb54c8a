#include <stdio.h>
#include <string.h>

#include <textgraft.h>

/* Trains on the file argv[1], saves the model as argv[2], and classifies the text argv[3]. */
int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    tg_text text = {argv[3], strlen(argv[3])};
    tg_dataset *data = NULL;
    tg_model *model = NULL;
    tg_prediction prediction;
    tg_error error;

    bool failed = tg_dataset_read(argv[1], TG_LABELS_REQUIRED, NULL, NULL, NULL, &data, &error) ||
                  tg_train(data, NULL, NULL, NULL, NULL, &model, &error) ||
                  tg_model_save(model, argv[2], &error) ||
                  tg_predict(model, &text, 1, 0, &prediction, NULL, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else if (prediction.abstention != TG_ANSWERED)
        printf("no answer: %s\n", tg_abstention_name(prediction.abstention));
    else
        printf("%s %f\n", tg_model_class_name(model, prediction.label), prediction.confidence);

    tg_model_free(model);
    tg_dataset_free(data);
    return failed;
}
