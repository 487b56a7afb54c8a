/* Changes that respect a format's syntax: one JSON value, or one array's numbers or shape. */
#include <jansson.h>
#include <string.h>

#include "fuzz.h"

enum { STRING_SLACK = 64, LARGEST_ARRAY = 1 << 16, JSON_FLAGS = JSON_COMPACT | JSON_ENCODE_ANY };

static size_t below(size_t count) {
    return (size_t)lrand48() % count;
}

static bool one_in(size_t count) {
    return below(count) == 0;
}

static json_int_t edge_integer(json_int_t near) {
    static const json_int_t edges[] = {0,         1,          2,         3,        -1,
                                       8,         64,         255,       1 << 16,  (1 << 24) - 1,
                                       INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MIN};
    if (one_in(2))
        return edges[below(TG_COUNT(edges))];
    return one_in(3) ? (json_int_t)((uint64_t)near << below(12))
                     : (json_int_t)((uint64_t)near + below(5) - 2);
}

/* ---- JSON ---- */

/* Where a value sits: under a key, or else at an index. */
typedef struct {
    json_t *parent, *value;
    const char *key;
    size_t index;
} place;

/* A walk down from the top, so that a setting is chosen as often as a whole vocabulary. */
static place choose_place(json_t *root) {
    place at = {.value = root};
    for (size_t size; (size = json_array_size(at.value) + json_object_size(at.value));) {
        at = (place){at.value, .index = below(size)};
        void *member = json_object_iter(at.parent);
        for (size_t i = 0; member && i < at.index; i++)
            member = json_object_iter_next(at.parent, member);
        at.key = member ? json_object_iter_key(member) : NULL;
        at.value = member ? json_object_iter_value(member) : json_array_get(at.parent, at.index);
        if (one_in(6))
            break;
    }
    return at;
}

/* A string may itself hold JSON, as a model's description and settings do. */
static json_t *changed_string(const json_t *string) {
    size_t size = json_string_length(string), room = 2 * size + STRING_SLACK;
    char *bytes = memcpy(tg_allocate(room, 1), json_string_value(string), size);
    json_t *changed = json_stringn(bytes, mutate_json((uint8_t *)bytes, size, room));
    free(bytes);
    return changed ? changed : json_string("");
}

static json_t *changed_value(json_t *value, json_t *root) {
    static const char *const others[] = {"null", "true",   "false", "[]",    "{}",    "\"\"",
                                         "0.5",  "0.9999", "-1.0",  "1e300", "1e-300"};
    if (one_in(8))
        return json_deep_copy(choose_place(root).value);
    if (json_is_integer(value) && !one_in(8))
        return json_integer(edge_integer(json_integer_value(value)));
    if (json_is_string(value) && !one_in(8))
        return changed_string(value);
    return json_loads(others[below(TG_COUNT(others))], JSON_DECODE_ANY, NULL);
}

static void change_within(json_t *root) {
    place at = choose_place(root);
    if (at.key && one_in(10))
        json_object_del(at.parent, at.key);
    else if (at.key)
        json_object_set_new(at.parent, at.key, changed_value(at.value, root));
    else if (one_in(6))
        json_array_remove(at.parent, at.index);
    else if (one_in(6))
        json_array_insert_new(at.parent, at.index, json_deep_copy(at.value));
    else
        json_array_set_new(at.parent, at.index, changed_value(at.value, root));
}

/* Replaces the input by `changed`, if that fits. */
static size_t keep(tg_text changed, uint8_t *bytes, size_t size, size_t room) {
    if (changed.size > room)
        return size;
    memcpy(bytes, changed.data, changed.size);
    return changed.size;
}

size_t mutate_json(uint8_t *bytes, size_t size, size_t room) {
    int flags = JSON_ALLOW_NUL | JSON_DECODE_ANY;
    json_t *root = one_in(8) ? NULL : json_loadb((char *)bytes, size, flags, NULL);
    if (!root)
        return LLVMFuzzerMutate(bytes, size, room);
    bool nests = json_is_object(root) || json_is_array(root);
    if (nests)
        change_within(root);
    json_t *changed = nests ? json_incref(root) : changed_value(root, root);
    char *text = json_dumps(changed, JSON_FLAGS);
    if (text)
        size = keep((tg_text){text, strlen(text)}, bytes, size, room);
    free(text);
    json_decref(changed);
    json_decref(root);
    return size;
}

/* ---- Safetensors ---- */

static void append(tg_buffer *buffer, const void *bytes, size_t size) {
    require(tg_buffer_append(buffer, bytes, size, NULL) == TG_OK);
}

/* Most arrays hold 4-byte items: indices, offsets or floats. */
static void change_numbers(uint8_t *bytes, size_t size) {
    static const uint32_t floats[] = {0x7fc00000, 0x7f800000, 0xff7fffff, 0x7f7fffff, 1};
    uint32_t item;
    if (size < sizeof item || one_in(3)) {
        LLVMFuzzerMutate(bytes, size, size);
        return;
    }
    size_t items = size / sizeof item;
    uint8_t *at = bytes + sizeof item * (one_in(4) ? (items - 1) * below(2) : below(items));
    memcpy(&item, at, sizeof item);
    item = one_in(3) ? floats[below(TG_COUNT(floats))] : (uint32_t)edge_integer(item);
    memcpy(at, &item, sizeof item);
}

/* Changes one length of the shape, and returns the size in bytes that goes with it. */
static size_t reshape(json_t *shape, size_t size) {
    json_t *axis = json_array_get(shape, below(json_array_size(shape) + 1));
    json_int_t old = json_integer_value(axis), length = edge_integer(old);
    if (old <= 0 || length < 0 || (double)size / (double)old * (double)length > LARGEST_ARRAY)
        return size;
    json_integer_set(axis, length);
    return size / (size_t)old * (size_t)length;
}

/* Appends an array's bytes to `out`, changed if it is the `chosen` one, and updates its entry. */
static void copy_array(json_t *entry, tg_text data, bool chosen, tg_buffer *out) {
    json_int_t begin, end;
    if (json_unpack(entry, "{s:[II]}", "data_offsets", &begin, &end) != 0 || begin < 0 ||
        end < begin || (size_t)end > data.size)
        return;
    size_t size = (size_t)(end - begin), room = 2 * size + LARGEST_ARRAY, new_size = size;
    uint8_t *bytes = memcpy(tg_allocate(room, 1), data.data + begin, size);
    json_t *shape = json_object_get(entry, "shape");
    if (chosen && size && *bytes == '{') { /* a tokenizer */
        new_size = mutate_json(bytes, size, room);
        json_integer_set(json_array_get(shape, 1), (json_int_t)new_size);
    } else if (chosen && one_in(3)) {
        new_size = reshape(shape, size);
    } else if (chosen && size) {
        change_numbers(bytes, size);
    }
    json_object_set_new(
        entry, "data_offsets",
        json_pack("[II]", (json_int_t)out->size, (json_int_t)out->size + (json_int_t)new_size));
    append(out, bytes, new_size);
    free(bytes);
}

static void join_file(const json_t *header, tg_buffer arrays, tg_buffer *file) {
    char *text = json_dumps(header, JSON_FLAGS);
    uint64_t size = strlen(text), padded = TG_ROUND_UP(size + sizeof size, 64) - sizeof size;
    append(file, &padded, sizeof padded);
    append(file, text, size);
    for (; size < padded; size++)
        append(file, " ", 1);
    append(file, arrays.data, arrays.size);
    free(text);
}

size_t mutate_safetensors(uint8_t *bytes, size_t size, size_t room) {
    uint64_t header_size = UINT64_MAX;
    if (size > sizeof header_size && !one_in(16))
        memcpy(&header_size, bytes, sizeof header_size);
    const char *start = (char *)bytes + sizeof header_size;
    bool fits = header_size < size && size - header_size >= sizeof header_size;
    json_t *header = fits ? json_loadb(start, header_size, 0, NULL) : NULL;
    if (!json_object_size(header)) {
        json_decref(header);
        return LLVMFuzzerMutate(bytes, size, room);
    }
    tg_text data = {start + header_size, size - sizeof header_size - header_size};
    size_t chosen = one_in(2) ? below(json_object_size(header)) : SIZE_MAX, position = 0;
    tg_buffer arrays = {0}, file = {0};
    const char *name;
    json_t *entry, *metadata = json_object_get(header, "__metadata__");
    json_object_foreach(header, name, entry) copy_array(entry, data, position++ == chosen, &arrays);
    if (chosen == SIZE_MAX)
        change_within(metadata && !one_in(4) ? metadata : header);
    join_file(header, arrays, &file);
    size = keep((tg_text){file.data, file.size}, bytes, size, room);
    free(arrays.data);
    free(file.data);
    json_decref(header);
    return size;
}
