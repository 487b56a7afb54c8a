#include "data/lookup.h"

#include <stdio.h>

enum { ENTRY_BYTES = 80 }; /* an excerpt, its quotes and a comma, with room for "..." */

void tg_list_column(tg_column_list *list, const tg_header *header, size_t column) {
    size_t used = strlen(list->text), room = sizeof list->text - used;
    char *end = list->text + used;
    const char *comma = list->count ? ", " : "";
    tg_text name = tg_span(header->names[column]);
    if (!list->count++)
        list->first = column;
    if (room < ENTRY_BYTES)
        snprintf(end, room, "%s", end[-1] == '.' ? "" : ", ...");
    else if (name.size)
        snprintf(end, room, "%s'%.*s'", comma, TG_EXCERPT(name));
    else
        snprintf(end, room, "%s%zu", comma, column + 1);
}

tg_column_list tg_one_column(const tg_header *header, size_t column) {
    tg_column_list list = {0};
    tg_list_column(&list, header, column);
    return list;
}

tg_column_list tg_all_columns(const tg_header *header) {
    tg_column_list list = {0};
    for (size_t i = 0; i < header->count; i++)
        tg_list_column(&list, header, i);
    return list;
}

tg_column_list tg_columns_named(const tg_header *header, tg_text name) {
    tg_column_list exact = {0}, loose = {0};
    for (size_t i = 0; name.size && i < header->count; i++) {
        if (tg_same_text(tg_span(header->names[i]), name))
            tg_list_column(&exact, header, i);
        else if (tg_same_name(tg_span(header->names[i]), name))
            tg_list_column(&loose, header, i);
    }
    return exact.count ? exact : loose;
}

size_t tg_column_numbered(const tg_header *header, tg_text number) {
    size_t value = 0;
    for (size_t i = 0; i < number.size; i++) {
        if (number.data[i] < '0' || number.data[i] > '9' || value > header->count)
            return TG_NONE;
        value = 10 * value + (size_t)(number.data[i] - '0');
    }
    return value >= 1 && value <= header->count ? value - 1 : TG_NONE;
}

tg_status tg_find_column(const tg_input *input, tg_text wanted, const char *flag, size_t *column,
                         tg_error *error) {
    const tg_header *header = &input->header;
    tg_column_list named = tg_columns_named(header, wanted);
    if (named.count > 1)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: %zu columns are called '%.*s'; give %s a number, such as %zu",
                       input->source.name, named.count, TG_EXCERPT(wanted), flag, named.first + 1);
    *column = named.count ? named.first : tg_column_numbered(header, wanted);
    if (*column != TG_NONE)
        return TG_OK;
    tg_column_list all = tg_all_columns(header);
    return tg_fail(error, TG_ERROR_FORMAT, "%s: there is no column '%.*s' for %s; %s %s",
                   input->source.name, TG_EXCERPT(wanted), flag,
                   input->named ? "the columns are" : "no header was found, so the columns are",
                   all.text);
}
