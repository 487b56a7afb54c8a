/* Parsing JSON in a process that must outlive a lack of memory. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Starts zeroed. The values belong to the document, so neither change nor release them. */
typedef struct {
    json_t *root; /* NULL if the text is not JSON */
    struct json_block *blocks;
} json_document;

/* False if memory ran out. Free the document either way. */
bool parse_document(json_document *document, const char *text, size_t size, json_error_t *fault);
void document_free(json_document *document);
