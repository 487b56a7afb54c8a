/* The JSON that the library hands out: descriptions of models and evaluation reports.
 * A function that returns JSON returns a new reference, or NULL if memory ran out. */
#pragma once

#include <jansson.h>

#include "base/options.h"
#include "eval/metrics.h"

/* Whether a setting changes how labels are read, and so must hold for evaluation too. */
bool tg_is_label_rule(const tg_option_info *info);

/* The settings that shaped a model, as text. None tells of the machine or of one file's layout. */
json_t *tg_describe_settings(const tg_options *options);
json_t *tg_describe_names(const char *const *names, size_t count);
/* The scores over all classes. */
json_t *tg_describe_scores(const tg_tally *tally);

/* Takes `item`. If it is NULL or memory runs out, the list is released and becomes NULL. */
void tg_json_append(json_t **list, json_t *item);

/* Releases `json`, which may be NULL. Free `text`. */
TG_MUST_USE tg_status tg_json_to_text(json_t *json, char **text, tg_error *error);
