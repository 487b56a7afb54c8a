/* A model is an archive: a method's arrays, the calibration, and a JSON description. */
#pragma once

#include <jansson.h>

#include "eval/calibration.h"
#include "eval/decision.h"
#include "method/method.h"

#define TG_DESCRIPTION_KEY "description"
#define TG_ANNOTATION_KEY "annotation"
#define TG_CALIBRATION_ARRAY "calibration"

struct tg_model {
    tg_archive *archive;
    json_t *description; /* owns the strings below */
    const char **class_names;
    tg_columns columns;
    tg_calibration calibration; /* also holds the class count, and whether it is multi-label */
    tg_thresholds thresholds;
    const tg_family *family;
    void *state;
    tg_embedder embedder;
};

/* Checks an archive and makes a model of it on `device`. Takes the archive, even on failure. */
TG_MUST_USE tg_status tg_model_open(tg_archive *archive, const char *device, tg_model **out,
                                    tg_error *error);

/* Models are trained on texts with no white space at either end, and some tokenizers would read it.
 * Fills trimmed[count] and returns it. */
const tg_text *tg_trim_texts(const tg_text *texts, size_t count, tg_text *trimmed);

/* Copies one of the model's settings into `options`, unless the caller has given it. */
TG_MUST_USE tg_status tg_model_lend_setting(const tg_model *model, const char *name,
                                            tg_options *options, tg_error *error);

/* Takes `description`. */
TG_MUST_USE tg_status tg_store_description(tg_archive *archive, json_t *description,
                                           tg_error *error);
/* For a model that is not yet shared. Takes `value`, which may be NULL. */
TG_MUST_USE tg_status tg_model_extend_description(tg_model *model, const char *key, json_t *value,
                                                  tg_error *error);

/* Whether labels that differ only in letter case were kept apart in training. */
bool tg_model_keeps_case(const tg_model *model);
