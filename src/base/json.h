/* Reading JSON. Jansson reports a lack of memory as a syntax error, which would blame a good file.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Fails only if memory runs out. For bad syntax `out` is NULL, and `fault`, if given, says why. */
TG_MUST_USE tg_status tg_json_parse(tg_text text, size_t flags, json_t **out, json_error_t *fault,
                                    tg_error *error);
