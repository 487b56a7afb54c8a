#include "base/memory.h"
#include "store/model_file.h"
#include "support/scratch.h"

static const char NOTE[] = "\"checksum\":\"not this one\" \xe4\xb8\xad\n";
static const char BYTES[] = "Any bytes will do here, provided that there are at least sixty-four.";
static const tg_array ARRAYS[] = {{"a", TG_U8, 2, {1, 3}},  {"b", TG_I64, 2, {1, 1}},
                                  {"c", TG_F32, 2, {2, 8}}, {"d", TG_BF16, 2, {3, 1}},
                                  {"e", TG_I32, 2, {0, 5}}, {"f", TG_I8, 2, {8, 8}}};

/* Saves the sample, adding its arrays from the one at `first`, and returns the file's bytes. */
static char *save_sample(size_t first, size_t *size) {
    tg_archive *archive;
    assert_ok(tg_archive_new("sample", &archive, &test_error));
    assert_ok(tg_archive_set_text(archive, "about", NOTE, &test_error));
    for (size_t i = 0; i < TG_COUNT(ARRAYS); i++) {
        const tg_array *array = &ARRAYS[(first + i) % TG_COUNT(ARRAYS)];
        assert_ok(tg_archive_put(archive, array->name, array->type, array->shape[0],
                                 array->shape[1], BYTES, &test_error));
    }
    assert_ok(tg_model_file_save(archive, "model", &test_error));
    tg_archive_free(archive);
    return read_scratch("model", size);
}

static tg_status open_bytes(const char *bytes, size_t size) {
    tg_archive *archive = NULL;
    write_scratch("model", bytes, size);
    tg_status status = tg_model_file_open("model", &archive, &test_error);
    tg_archive_free(archive);
    return status;
}

static void a_model_comes_back_whole_and_aligned(void **state) {
    (void)state;
    size_t size;
    tg_archive *archive;
    free(save_sample(0, &size));
    assert_ok(tg_model_file_open("model", &archive, &test_error));
    assert_string_equal(tg_archive_text(archive, "about"), NOTE);
    for (const tg_array *saved = ARRAYS; saved < ARRAYS + TG_COUNT(ARRAYS); saved++) {
        const tg_array *array;
        assert_ok(tg_archive_require(archive, saved->name, saved->type, saved->shape[0],
                                     saved->shape[1], &array, &test_error));
        size_t bytes = array->count * tg_dtype_size(array->type);
        assert_memory_equal(array->data, BYTES, bytes);
        assert_int_equal((uintptr_t)array->data % (bytes % 64 ? tg_dtype_size(array->type) : 64),
                         0);
    }
    tg_archive_free(archive);
}

static void the_same_content_gives_the_same_bytes(void **state) {
    (void)state;
    size_t size, other_size;
    char *bytes = save_sample(0, &size);
    char *other = save_sample(3, &other_size);
    assert_int_equal(size, other_size);
    assert_memory_equal(bytes, other, size);
    free(bytes);
    free(other);
}

static void every_cut_and_every_changed_byte_is_refused(void **state) {
    (void)state;
    size_t size;
    char *bytes = save_sample(0, &size);
    assert_ok(open_bytes(bytes, size));
    assert_fails(open_bytes(bytes, size + 1), TG_ERROR_FORMAT, "belong to no array");
    for (size_t i = 0; i < size; i++) {
        assert_fails(open_bytes(bytes, i), TG_ERROR_FORMAT,
                     i > 8 ? "truncated" : "not a textgraft");
        bytes[i] ^= 1;
        assert_int_not_equal(open_bytes(bytes, size), TG_OK);
        bytes[i] ^= 1;
    }
    bytes[size - 1] ^= 1;
    assert_fails(open_bytes(bytes, size), TG_ERROR_FORMAT, "model is damaged: its checksum");
    free(bytes);
}

static void foreign_and_newer_files_are_told_apart(void **state) {
    (void)state;
    tg_archive *archive;
    assert_fails(
        tg_model_file_open(FIXTURES "/checkpoints/model.safetensors", &archive, &test_error),
        TG_ERROR_FORMAT, "not a textgraft model");
    assert_fails(open_bytes(BYTES, sizeof BYTES), TG_ERROR_FORMAT, "not a textgraft model");

    size_t size;
    char *bytes = save_sample(0, &size);
    const char key[] = "\"format_version\":\"";
    char *version = (char *)memmem(bytes, size, key, strlen(key)) + strlen(key);
    ++*version;
    assert_fails(open_bytes(bytes, size), TG_ERROR_UNSUPPORTED, "upgrade textgraft");
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_model_comes_back_whole_and_aligned),
        scratch_test(the_same_content_gives_the_same_bytes),
        scratch_test(every_cut_and_every_changed_byte_is_refused),
        scratch_test(foreign_and_newer_files_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
