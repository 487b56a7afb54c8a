#include "data/jsonl.h"

#include <jansson.h>

#include "data/source.h"

enum { KEY_LIMIT = 2000 }; /* every row has a cell for every key that any row has */

static tg_text after_first_byte(tg_text text) {
    return tg_trim(tg_between(text.data + 1, tg_end(text)));
}

static bool opens_object(tg_text line) {
    if (!tg_starts_with(line, "{"))
        return false;
    tg_text rest = after_first_byte(line);
    return !rest.size || strchr("\"'}", *rest.data);
}

bool tg_looks_like_json(tg_text line) {
    line = tg_trim(line);
    if (!tg_starts_with(line, "["))
        return opens_object(line);
    return line.size == 1 || opens_object(after_first_byte(line));
}

static bool is_nested(const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_is_array(json_array_get(value, i)) || json_is_object(json_array_get(value, i)))
            return true;
    return json_is_object(value);
}

/* A string's content, a number or a boolean as JSON writes it, and nothing for null. */
static tg_text spell(const json_t *value, char literal[32]) {
    if (json_is_string(value))
        return (tg_text){json_string_value(value), json_string_length(value)};
    if (json_is_null(value))
        return tg_span("");
    size_t size = json_dumpb(value, literal, 32, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return (tg_text){literal, size};
}

static tg_status store_value(const json_t *value, size_t column, tg_row *row, tg_error *error) {
    tg_buffer *storage = &row->storage;
    char literal[32];
    if (!json_is_array(value)) {
        tg_text text = tg_row_trim(row, column, spell(value, literal));
        return tg_buffer_append(storage, text.data, text.size, error);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        TG_CHECK(tg_append_item(storage, spell(json_array_get(value, i), literal), error));
    return TG_OK;
}

static size_t column_of(const tg_header *header, void *member) {
    return tg_distinct_find(&header->spellings, tg_span(json_object_iter_key(member)), 0);
}

static tg_status discover_keys(json_t *object, tg_header *header, tg_error *error) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (column_of(header, at) == TG_NONE && header->count < KEY_LIMIT)
            TG_CHECK(tg_header_add(header, tg_span(json_object_iter_key(at)), error));
    return TG_OK;
}

static tg_status fill_cells(json_t *object, const tg_header *header, tg_row *row, tg_error *error) {
    for (size_t i = 0; i < header->count; i++)
        TG_CHECK(tg_row_add(row, tg_span(""), error));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        size_t column = column_of(header, at), before = row->storage.size;
        if (column == TG_NONE)
            continue;
        if (is_nested(json_object_iter_value(at)))
            row->cells[column].data = tg_nested_value;
        else
            TG_CHECK(store_value(json_object_iter_value(at), column, row, error));
        row->cells[column].size = row->storage.size - before;
    }
    /* The storage has stopped moving, and holds the values in the object's order. */
    size_t offset = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        size_t column = column_of(header, at);
        if (column != TG_NONE && row->cells[column].size) {
            row->cells[column].data = row->storage.data + offset;
            offset += row->cells[column].size;
        }
    }
    return TG_OK;
}

tg_status tg_jsonl_row(tg_text line, const char *file_name, tg_header *header, bool discover,
                       tg_row *row, tg_error *error) {
    tg_row_clear(row);
    if (!line.size)
        return TG_OK;
    if (*line.data == '[')
        return tg_fail_at(error, file_name, row->line,
                          "this is a JSON array, not JSON Lines (one object a line); convert the "
                          "file with: jq -c '.[]'");
    json_error_t fault;
    json_t *object =
        json_loadb(line.data, line.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &fault);
    if (!object)
        return tg_fail_at(error, file_name, row->line,
                          "this is not a JSON object (%s); JSON Lines has one whole object on each "
                          "line, as 'jq -c' writes them",
                          tg_squeeze(fault.text, strlen(fault.text)).data);
    tg_status status = discover ? discover_keys(object, header, error) : TG_OK;
    if (status == TG_OK)
        status = fill_cells(object, header, row, error);
    json_decref(object);
    return status;
}
