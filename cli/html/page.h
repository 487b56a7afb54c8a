/* The page of `eval --report`: one file that needs nothing else. Its scripts draw it from JSON. */
#pragma once

#include <jansson.h>

#include "../output.h"

/* `report` is what tg_evaluate_in_detail gave for this model and data. */
tg_status write_page(const invocation *call, const tg_model *model, const tg_dataset *data,
                     json_t *report, output *out, tg_error *error);
