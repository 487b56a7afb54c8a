#include <math.h>

#include "base/memory.h"
#include "store/archive.h"
#include "support/check.h"

static void arrays_are_found_and_checked(void **state) {
    (void)state;
    tg_archive *archive;
    void *data;
    const tg_array *array;
    assert_ok(tg_archive_new("box", &archive, &test_error));
    assert_ok(tg_archive_add(archive, "w", TG_F32, 2, 3, &data, &test_error));
    assert_int_equal((uintptr_t)data % 64, 0);

    assert_ok(tg_archive_require(archive, "w", TG_F32, TG_ANY_SIZE, 3, &array, &test_error));
    assert_ptr_equal(array->data, data);
    assert_int_equal(array->count, 6);
    assert_ptr_equal(tg_archive_at(archive, 0), array);
    assert_null(tg_archive_at(archive, 1));
    assert_fails(tg_archive_require(archive, "v", TG_F32, 2, 3, &array, &test_error),
                 TG_ERROR_FORMAT, "box is damaged: it has no array \"v\"");
    assert_fails(tg_archive_require(archive, "w", TG_I32, 2, 3, &array, &test_error),
                 TG_ERROR_FORMAT, "holds F32, not I32");
    assert_fails(tg_archive_require(archive, "w", TG_F32, TG_ANY_SIZE, 4, &array, &test_error),
                 TG_ERROR_FORMAT, "has shape [2, 3], not [2, 4]");

    assert_fails(tg_archive_add(archive, "w", TG_U8, 1, 1, &data, &test_error), TG_ERROR_FORMAT,
                 "two arrays named \"w\"");
    assert_fails(tg_archive_add(archive, "v", TG_F32, SIZE_MAX / 4 + 2, 1, &data, &test_error),
                 TG_ERROR_MEMORY, "out of memory");
    assert_fails(tg_archive_set_text(archive, "key", "\xff", &test_error), TG_ERROR_ARGUMENT,
                 "UTF-8");
    tg_archive_free(archive);
}

static void floating_types_convert(void **state) {
    (void)state;
    const uint16_t halves[] = {0x3c00, 0xc100, 0x7bff, 0x0400, 0x03ff, 0x0001, 0x8000, 0xfc00};
    const float expected[] = {1, -2.5f, 65504, 0x1p-14f, 0x3ffp-24f, 0x1p-24f, -0.0f, -INFINITY};
    float out[TG_COUNT(halves)];
    tg_array array = {.type = TG_F16, .count = TG_COUNT(halves), .data = halves};
    assert_true(tg_array_to_floats(&array, out));
    assert_memory_equal(out, expected, sizeof expected);

    array = (tg_array){.type = TG_F16, .count = 1, .data = &(uint16_t){0x7e00}};
    assert_true(tg_array_to_floats(&array, out) && isnan(out[0]));
    array = (tg_array){.type = TG_BF16, .count = 1, .data = &(uint16_t){0xc020}};
    assert_true(tg_array_to_floats(&array, out) && out[0] == -2.5f);
    array = (tg_array){.type = TG_F64, .count = 1, .data = &(double){0.75}};
    assert_true(tg_array_to_floats(&array, out) && out[0] == 0.75f);
    array.type = TG_I64;
    assert_false(tg_array_to_floats(&array, out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_are_found_and_checked),
        cmocka_unit_test(floating_types_convert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
