/* Sizes past 32 bits work, and those past 64 are refused. */
#include <sys/mman.h>

#include "base/memory.h"
#include "kernel/cpu.h"
#include "store/archive.h"
#include "support/check.h"

static void a_product_that_wraps_round_is_refused(void **state) {
    (void)state;
    size_t count = SIZE_MAX / 8 + 2; /* of 8 bytes each: 8 bytes, modulo 2^64 */
    tg_arena arena = {0};
    assert_null(tg_arena_allocate(&arena, count, 8));
    assert_null(tg_allocate_lines(count, 8));

    tg_archive *archive;
    void *data;
    assert_ok(tg_archive_new("test", &archive, &test_error));
    assert_int_not_equal(tg_archive_add(archive, "huge", TG_F32, count, 2, &data, NULL), TG_OK);
    tg_archive_free(archive);
}

/* Only the pages that are touched take memory. */
static void a_sparse_product_reaches_past_four_billion_cells(void **state) {
    (void)state;
    enum { WIDTH = 256, ROWS = (1 << 24) + 1 };
    tg_matrix table = {NULL, ROWS, WIDTH, TG_F32};
    table.data = mmap(NULL, tg_matrix_bytes(table), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table.data == MAP_FAILED)
        skip();
    float *last = tg_matrix_rows(table, ROWS - 1, 1).data, sums[WIDTH];
    for (int c = 0; c < WIDTH; c++)
        last[c] = (float)c;
    tg_sparse pick = {1, 1, (size_t[]){0, 1}, (int32_t[]){ROWS - 1}, (float[]){2}};
    for (tg_isa isa = 0; isa <= tg_best_isa(); isa++) {
        tg_device *device;
        assert_ok(tg_cpu_open(isa, 1, &device, &test_error));
        device->kernels.sparse_product(device, (tg_matrix){sums, 1, WIDTH, TG_F32}, pick, table,
                                       false);
        for (int c = 0; c < WIDTH; c++)
            assert_near(sums[c], 2 * c, 0);
        tg_device_close(device);
    }
    munmap(table.data, tg_matrix_bytes(table));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_that_wraps_round_is_refused),
        cmocka_unit_test(a_sparse_product_reaches_past_four_billion_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
