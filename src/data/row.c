#include "data/row.h"

const char tg_nested_value[] = "nested";

tg_status tg_append_item(tg_buffer *buffer, tg_text item, tg_error *error) {
    item = tg_trim(item);
    if (!item.size)
        return TG_OK;
    TG_CHECK(tg_buffer_append(buffer, "\n", 1, error));
    TG_CHECK(tg_buffer_append(buffer, item.data, item.size, error));
    for (size_t i = buffer->size - item.size; i < buffer->size; i++)
        if (buffer->data[i] == '\n')
            buffer->data[i] = ' ';
    return TG_OK;
}

void tg_row_free(tg_row *row) {
    free(row->cells);
    free(row->storage.data);
}
