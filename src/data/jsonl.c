#include "data/jsonl.h"

#include <jansson.h>

#include "base/json.h"
#include "data/json_string.h"
#include "data/source.h"

/* Jansson refuses an integer past 64 bits, unless it may read it as a real. */
enum { JSON_FLAGS = JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL };
enum { KEY_LIMIT = 2000 }; /* every row has a cell for every key that any row has */
enum { DEPTH_LIMIT = JSON_PARSER_MAX_DEPTH, LONGEST_EXPLAINED_LINE = 1 << 20 };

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

/* A string's content; an integer or a boolean as `written`; any other number to 15 digits, so that
 * 0.5 and 0.50 are one label; nothing for null. */
static tg_text spell(const json_t *value, tg_text written, char literal[32]) {
    if (json_is_string(value))
        return (tg_text){json_string_value(value), json_string_length(value)};
    if (json_is_null(value))
        return tg_span("");
    if (json_is_boolean(value) || (tg_is_number(written) && !tg_has_byte(written, '.')))
        return written;
    size_t size = json_dumpb(value, literal, 32, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return (tg_text){literal, size};
}

/* Jansson's trees take up to 80 times the size of their text, so it is given single values only. A
 * failure of TG_ERROR_FORMAT has no message yet. */
typedef struct {
    tg_text rest;
    tg_header *header;
    bool discover;
    tg_row *row;
    tg_error *error;
} object_reader;

static const char no_member[] = ""; /* the data of a cell that no member has filled */

static void skip_spaces(tg_text *rest) {
    while (rest->size && (*rest->data == ' ' || *rest->data == '\t' || *rest->data == '\r' ||
                          *rest->data == '\n'))
        *rest = tg_between(rest->data + 1, tg_end(*rest));
}

/* Takes the mark, if it is next, and the spaces round it. */
static bool take_mark(tg_text *rest, char mark) {
    skip_spaces(rest);
    if (!rest->size || *rest->data != mark)
        return false;
    *rest = tg_between(rest->data + 1, tg_end(*rest));
    skip_spaces(rest);
    return true;
}

static tg_status take_string(object_reader *reader, tg_text *content) {
    tg_buffer *storage = &reader->row->storage;
    TG_CHECK(TG_RESERVE(storage->data, storage->capacity, storage->size + reader->rest.size + 1,
                        reader->error));
    char *space = storage->data + storage->size;
    if (!tg_take_json_string(&reader->rest, space, content))
        return TG_ERROR_FORMAT;
    storage->size += content->data == space ? content->size : 0;
    return TG_OK;
}

static tg_status add_cells(const object_reader *reader) {
    while (reader->row->count < reader->header->count)
        TG_CHECK(tg_row_add(reader->row, (tg_text){no_member, 0}, reader->error));
    return TG_OK;
}

/* `column` is TG_NONE for a key that the header lacks. */
static tg_status take_key(object_reader *reader, size_t *column) {
    tg_header *header = reader->header;
    tg_text key;
    TG_CHECK(take_string(reader, &key));
    if (tg_has_byte(key, '\0') || !take_mark(&reader->rest, ':'))
        return TG_ERROR_FORMAT;
    *column = tg_distinct_find(&header->spellings, key, 0);
    if (*column == TG_NONE && reader->discover && header->count < KEY_LIMIT) {
        *column = header->count;
        TG_CHECK(tg_header_add(header, key, reader->error));
        TG_CHECK(add_cells(reader));
    }
    bool repeated = *column != TG_NONE && reader->row->cells[*column].data != no_member;
    return repeated ? TG_ERROR_FORMAT : TG_OK;
}

typedef tg_status appender(tg_buffer *buffer, tg_text text, tg_error *error);

static tg_status append_plainly(tg_buffer *buffer, tg_text text, tg_error *error) {
    return tg_buffer_append(buffer, text.data, text.size, error);
}

static bool opens_container(tg_text text) {
    return tg_starts_with(text, "[") || tg_starts_with(text, "{");
}

/* Takes a value that holds no others. With `append`, its spelling joins the row's storage. */
static tg_status take_scalar(object_reader *reader, appender *append) {
    tg_text *rest = &reader->rest;
    json_error_t place;
    json_t *value;
    TG_CHECK(tg_json_parse(*rest, JSON_FLAGS | JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &value,
                           &place, reader->error));
    if (!value)
        return TG_ERROR_FORMAT;
    tg_text written = {rest->data, (size_t)place.position};
    *rest = tg_between(tg_end(written), tg_end(*rest));
    char literal[32];
    tg_status status =
        append ? append(&reader->row->storage, spell(value, written, literal), reader->error)
               : TG_OK;
    json_decref(value);
    return status;
}

static tg_status skip_key(object_reader *reader) {
    if (!tg_starts_with(reader->rest, "\""))
        return TG_ERROR_FORMAT;
    TG_CHECK(take_scalar(reader, NULL));
    return take_mark(&reader->rest, ':') ? TG_OK : TG_ERROR_FORMAT;
}

/* Takes an array or an object. Items are stored while `flat` holds, and all but an array of scalars
 * clears it. */
static tg_status take_container(object_reader *reader, int depth, bool *flat) {
    bool object = take_mark(&reader->rest, '{');
    if (depth > DEPTH_LIMIT || (!object && !take_mark(&reader->rest, '[')))
        return TG_ERROR_FORMAT;
    *flat &= !object && depth == 1;
    for (bool first = true; !take_mark(&reader->rest, object ? '}' : ']'); first = false) {
        if (!first && !take_mark(&reader->rest, ','))
            return TG_ERROR_FORMAT;
        if (object)
            TG_CHECK(skip_key(reader));
        TG_CHECK(opens_container(reader->rest)
                     ? take_container(reader, depth + 1, flat)
                     : take_scalar(reader, *flat ? tg_append_item : NULL));
    }
    return TG_OK;
}

static tg_status take_value(object_reader *reader, size_t column) {
    tg_row *row = reader->row;
    bool wanted = column != TG_NONE, flat = wanted;
    if (tg_starts_with(reader->rest, "\"")) {
        tg_text content;
        TG_CHECK(take_string(reader, &content));
        if (wanted)
            row->cells[column] = tg_row_trim(row, column, content);
        return TG_OK;
    }
    size_t before = row->storage.size;
    TG_CHECK(opens_container(reader->rest) ? take_container(reader, 1, &flat)
                                           : take_scalar(reader, wanted ? append_plainly : NULL));
    if (wanted)
        row->cells[column] = flat
                                 ? (tg_text){row->storage.data + before, row->storage.size - before}
                                 : (tg_text){tg_nested_value, 0};
    return TG_OK;
}

static tg_status read_object(object_reader reader) {
    tg_row_clear(reader.row);
    TG_CHECK(add_cells(&reader));
    if (!take_mark(&reader.rest, '{'))
        return TG_ERROR_FORMAT;
    for (bool first = true; !take_mark(&reader.rest, '}'); first = false) {
        size_t column;
        if (!first && !take_mark(&reader.rest, ','))
            return TG_ERROR_FORMAT;
        TG_CHECK(take_key(&reader, &column));
        TG_CHECK(take_value(&reader, column));
    }
    return reader.rest.size ? TG_ERROR_FORMAT : TG_OK;
}

/* Jansson finds the words for what is wrong. */
static tg_status refuse_line(tg_text line, const char *file_name, size_t number, tg_error *error) {
    if (*line.data == '[')
        return tg_fail_at(error, file_name, number,
                          "this is a JSON array, not JSON Lines (one object a line); convert the "
                          "file with: jq -c '.[]'");
    json_error_t fault = {.text = "it is malformed, or nested too deeply"};
    if (line.size <= LONGEST_EXPLAINED_LINE)
        json_decref(json_loadb(line.data, line.size, JSON_FLAGS, &fault));
    return tg_fail_at(error, file_name, number,
                      "this is not a JSON object (%s); JSON Lines has one whole object on each "
                      "line, as 'jq -c' writes them",
                      tg_squeeze(fault.text, strlen(fault.text)).data);
}

tg_status tg_jsonl_row(tg_text line, const char *file_name, tg_header *header, bool discover,
                       tg_row *row, tg_error *error) {
    tg_row_clear(row);
    /* Cells point into the storage, so a line that made it grow is read again. */
    for (size_t capacity = SIZE_MAX; line.size && capacity != row->storage.capacity;) {
        capacity = row->storage.capacity;
        tg_status status = read_object((object_reader){line, header, discover, row, error});
        if (status != TG_OK)
            return status == TG_ERROR_FORMAT ? refuse_line(line, file_name, row->line, error)
                                             : status;
    }
    return TG_OK;
}
