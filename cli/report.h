/* Reports are JSON objects, printed as they are or laid out for a person. */
#pragma once

#include <jansson.h>

#include "buffer.h"
#include "command.h"

/* Prints the report, with `print_text` unless --json was given, and releases it. */
void print_report(const invocation *call, json_t *report, void (*print_text)(json_t *report));

/* On one line, in ASCII. `flags` are further ones of Jansson's. */
void put_json(buffer *out, const json_t *json, size_t flags);

/* A new reference. */
json_t *description_of(const tg_model *model);

/* The last part of a path, as a JSON string; NULL unless it is UTF-8. */
json_t *file_name_of(const char *path);

/* A model's description may come from a stranger, so a missing or mistyped member is 0 or "". */
double number_in(const json_t *object, const char *key);
const char *string_in(const json_t *object, const char *key);

/* Starts a line of the form "name   value". */
void print_name(const char *name);
/* The scores over all classes, as evaluation and a model's description give them. */
void print_scores(const json_t *scores, bool multi_label);
