#include "method/stored_vocabulary.h"

#include <stdio.h>

enum { BYTES, START, SLOTS, PARTS, NAME_BYTES = 128 };

static const struct {
    const char *suffix;
    tg_dtype type;
} parts[PARTS] = {{"bytes", TG_U8}, {"start", TG_U32}, {"slots", TG_U32}};

static const char *part_name(char buffer[NAME_BYTES], const char *name, int part) {
    snprintf(buffer, NAME_BYTES, "%s.%s", name, parts[part].suffix);
    return buffer;
}

tg_status tg_vocabulary_store(const tg_vocabulary *vocabulary, tg_archive *archive,
                              const char *name, tg_error *error) {
    static const uint32_t zero = 0;
    size_t count = vocabulary->count;
    const uint32_t *start = count ? vocabulary->start : &zero;
    const void *data[PARTS] = {vocabulary->bytes, start, vocabulary->slots};
    size_t sizes[PARTS] = {start[count], count + 1, vocabulary->slot_count};
    char buffer[NAME_BYTES];
    for (int part = 0; part < PARTS; part++)
        TG_CHECK(tg_archive_put(archive, part_name(buffer, name, part), parts[part].type, 1,
                                sizes[part], sizes[part] ? data[part] : &zero, error));
    return TG_OK;
}

tg_status tg_vocabulary_open(const tg_archive *archive, const char *name, tg_vocabulary *out,
                             tg_error *error) {
    const tg_array *arrays[PARTS];
    char buffer[NAME_BYTES];
    for (int part = 0; part < PARTS; part++)
        TG_CHECK(tg_archive_require(archive, part_name(buffer, name, part), parts[part].type, 1,
                                    TG_ANY_SIZE, &arrays[part], error));
    tg_vocabulary vocabulary = {.count = arrays[START]->count - 1,
                                .slot_count = arrays[SLOTS]->count,
                                .bytes = (char *)arrays[BYTES]->data,
                                .start = (uint32_t *)arrays[START]->data,
                                .slots = (uint32_t *)arrays[SLOTS]->data};
    if (!arrays[START]->count || !tg_vocabulary_is_sound(&vocabulary, arrays[BYTES]->count))
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the vocabulary '%s' is damaged; train the model again",
                       tg_archive_source(archive), name);
    *out = vocabulary;
    return TG_OK;
}
