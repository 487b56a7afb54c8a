#include <string.h>

#include "fuzz.h"

void read_arrays(archive_opener *open_archive, tg_text file) {
    tg_archive *archive;
    if (open_archive(write_file("weights", file), &archive, NULL) != TG_OK)
        return;
    const tg_array *array;
    for (size_t i = 0; (array = tg_archive_at(archive, i)); i++) {
        require(tg_archive_find(archive, array->name) == array);
        size_t size = array->count * tg_dtype_size(array->type);
        float *copy = tg_allocate(size + array->count * sizeof *copy, 1);
        if (!tg_array_to_floats(array, copy) && size)
            memcpy(copy, array->data, size);
        free(copy);
    }
    tg_archive_free(archive);
}
