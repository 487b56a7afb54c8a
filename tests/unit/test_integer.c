/* Products in 8 bits, against exact ones; and weights stored as bytes. */
#include "support/check.h"

#include <math.h>

#include "kernel/cpu.h"
#include "model/layers.h"
#include "model/stored_weights.h"
#include "support/reference.h"

static tg_arena arena;
static tg_random draws = {5};

static tg_matrix zeros(size_t rows, size_t cols, tg_dtype type) {
    return (tg_matrix){tg_arena_allocate(&arena, rows * cols, sizeof(float)), rows, cols, type};
}

static tg_matrix normal(size_t rows, size_t cols, tg_dtype type) {
    tg_matrix x = zeros(rows, cols, type);
    for (size_t i = 0; i < rows * cols; i++)
        matrix_set(x, i, tg_random_normal(&draws));
    return x;
}

static double relative_error(tg_matrix actual, tg_matrix expected) {
    double error = 0, size = 0;
    for (size_t i = 0; i < tg_matrix_count(expected); i++) {
        error += pow(matrix_get(actual, i) - matrix_get(expected, i), 2);
        size += pow(matrix_get(expected, i), 2);
    }
    return sqrt(error / size);
}

static tg_device *open_cpu(int isa, int threads) {
    tg_device *device;
    assert_ok(tg_cpu_open((tg_isa)isa, threads, &device, &test_error));
    return device;
}

typedef struct {
    tg_matrix a, b, out; /* `out` is what to start from */
    const float *bias;
    unsigned flags;
} problem;

static tg_matrix solve(problem p, tg_device *device) {
    tg_matrix out = zeros(p.out.rows, p.out.cols, p.out.type);
    memcpy(out.data, p.out.data, tg_matrix_bytes(out));
    if (device->kernels.integer_product)
        device->kernels.integer_product(device, out, p.a, p.b, p.bias, p.flags, NULL);
    else
        device->kernels.product(device, out, p.a, p.b, p.bias, p.flags);
    assert_ok(tg_device_check(device, &test_error));
    tg_device_close(device);
    return out;
}

/* Sums of bytes are exact, so every instruction set and thread count gives the same bits. */
static void check(problem p, double tolerance) {
    if (!tg_cpu_multiplies_bytes())
        skip();
    tg_matrix first = solve(p, open_cpu(TG_ISA_AVX2, 1));
    assert_near(relative_error(first, solve(p, open_reference_device(TG_F32))), 0, tolerance);
    for (int isa = TG_ISA_AVX2; isa <= (int)tg_best_isa(); isa++)
        assert_memory_equal(solve(p, open_cpu(isa, 3)).data, first.data, tg_matrix_bytes(first));
}

static void each_layout_is_near_the_exact_product(void **state) {
    (void)state;
    static const size_t shapes[][3] = {{1, 3, 5},    {6, 49, 64},   {27, 96, 130},  {67, 17, 33},
                                       {9, 5, 2100}, {20, 1601, 7}, {1601, 20, 200}};
    for (size_t s = 0; s < TG_COUNT(shapes); s++)
        for (unsigned flags = 0; flags < 2 * TG_ACCUMULATE; flags++) {
            size_t m = shapes[s][0], n = shapes[s][1], k = shapes[s][2];
            tg_dtype one = (s + flags) % 2 ? TG_BF16 : TG_F32, other = s % 3 ? TG_BF16 : TG_F32;
            check((problem){flags & TG_TRANSPOSE_A ? normal(k, m, one) : normal(m, k, one),
                            flags & TG_TRANSPOSE_B ? normal(n, k, other) : normal(k, n, other),
                            normal(m, n, one), s % 2 ? normal(1, n, TG_F32).data : NULL, flags},
                  0.025);
        }
}

static void gelu_may_follow(void **state) {
    (void)state;
    if (!tg_cpu_multiplies_bytes())
        skip();
    problem p = {normal(13, 9, TG_F32), normal(101, 9, TG_F32), zeros(13, 101, TG_F32),
                 .flags = TG_TRANSPOSE_B};
    tg_matrix expected = solve(p, open_cpu(TG_ISA_AVX2, 1));
    tg_device *oracle = open_reference_device(TG_F32);
    oracle->kernels.activate(oracle, expected, expected, TG_GELU, (tg_dropout){0});
    tg_device_close(oracle);
    p.flags |= TG_THEN_GELU;
    for (int isa = TG_ISA_AVX2; isa <= (int)tg_best_isa(); isa++)
        assert_near(relative_error(solve(p, open_cpu(isa, 2)), expected), 0, 1e-5);
}

static void the_largest_bytes_do_not_overflow(void **state) {
    (void)state;
    tg_matrix a = zeros(8, 64, TG_F32), b = zeros(64, 64, TG_F32);
    for (size_t i = 0; i < tg_matrix_count(b); i++) {
        matrix_set(a, i % tg_matrix_count(a), 3);
        matrix_set(b, i, -2);
    }
    check((problem){a, b, zeros(8, 64, TG_F32), .flags = TG_TRANSPOSE_B}, 0.01);
    check((problem){a, b, zeros(8, 64, TG_F32)}, 0.01);
}

/* One token's gradient is 1, and the thousand others', each a quarter of a step, add as much. */
static void many_small_gradients_still_count(void **state) {
    (void)state;
    tg_matrix dy = zeros(1001, 1, TG_F32), x = zeros(1001, 1, TG_F32);
    for (size_t r = 0; r < dy.rows; r++) {
        matrix_set(dy, r, r ? 0.001 : 1);
        matrix_set(x, r, 1);
    }
    check((problem){dy, x, zeros(1, 1, TG_F32), .flags = TG_TRANSPOSE_A}, 0.02);
}

/* ---- A table and a layer, trained and then stored ---- */

enum { WORDS = 40, IN = 70, OUT = 50 };

static tg_matrix run_layer(tg_parameters set, size_t first, size_t count, tg_archive *save_in) {
    static const tg_group group = {0};
    tg_device *device = set.device;
    tg_tape tape = {device};
    tg_tensor *table = tg_declare(&set, (tg_parameter_spec){TG_TABLE, WORDS, IN}, "table");
    tg_dense layer = tg_declare_bulk(&set, &group, "layer", IN, OUT, false);
    tg_matrix out = zeros(count, OUT, TG_F32);
    tg_output(&tape, tg_apply(&tape, layer, tg_slice(&tape, table, first, count)), out.data);
    assert_ok(tg_tape_finish(&tape, &test_error));
    if (save_in)
        assert_ok(tg_store_weights_as_bytes(&set, save_in, &test_error));
    tg_parameters_free(&set);
    tg_tape_free(&tape);
    tg_device_close(device);
    return out;
}

/* Channel 3 of the table is `excess` times the others, and its weights are that much smaller. */
static tg_archive *uneven_weights(double excess) {
    tg_matrix table = normal(WORDS, IN, TG_F32), weights = normal(OUT, IN, TG_F32);
    for (size_t i = 3; i < tg_matrix_count(table); i += IN)
        matrix_set(table, i, matrix_get(table, i) * excess);
    for (size_t i = 3; i < tg_matrix_count(weights); i += IN)
        matrix_set(weights, i, matrix_get(weights, i) / excess);
    tg_archive *archive;
    assert_ok(tg_archive_new("floats", &archive, &test_error));
    assert_ok(tg_archive_put(archive, "table", TG_F32, WORDS, IN, table.data, &test_error));
    assert_ok(tg_archive_put(archive, "layer.weight", TG_F32, OUT, IN, weights.data, &test_error));
    return archive;
}

static tg_parameters reading(const tg_archive *archive, int isa, bool trainable, bool integer) {
    return (tg_parameters){open_cpu(isa, 2), trainable, tg_stored_weights, archive,
                           .integer = integer};
}

static void balance_tames_a_large_channel(void **state) {
    (void)state;
    if (!tg_cpu_multiplies_bytes())
        skip();
    tg_archive *floats = uneven_weights(100);
    tg_matrix exact = run_layer(reading(floats, TG_ISA_PORTABLE, false, false), 0, WORDS, NULL);
    tg_matrix plain = run_layer(reading(floats, TG_ISA_AVX2, false, true), 0, WORDS, NULL);
    tg_matrix balanced = run_layer(reading(floats, TG_ISA_AVX2, true, true), 0, WORDS, NULL);
    assert_true(relative_error(plain, exact) > 0.08);
    assert_near(relative_error(balanced, exact), 0, 0.025);
    tg_archive_free(floats);
}

static void stored_bytes_score_a_row_alike_in_any_batch(void **state) {
    (void)state;
    tg_archive *floats = uneven_weights(3), *bytes;
    assert_ok(tg_archive_new("bytes", &bytes, &test_error));
    tg_matrix exact = run_layer(reading(floats, TG_ISA_PORTABLE, true, true), 0, WORDS, bytes);
    assert_int_equal(tg_archive_find(bytes, "table")->type, TG_I8);
    assert_int_equal(tg_archive_find(bytes, "layer.weight")->type, TG_I8);
    for (int isa = TG_ISA_PORTABLE; isa <= (int)tg_best_isa(); isa++) {
        tg_matrix all = run_layer(reading(bytes, isa, false, false), 0, WORDS, NULL);
        assert_near(relative_error(all, exact), 0, 0.025);
        tg_matrix alone = run_layer(reading(bytes, isa, false, false), 21, 1, NULL);
        bool in_bytes = isa != TG_ISA_PORTABLE && tg_cpu_multiplies_bytes();
        assert_near(relative_error(alone, tg_matrix_rows(all, 21, 1)), 0, in_bytes ? 0 : 4e-3);
    }
    tg_archive_free(floats);
    tg_archive_free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layout_is_near_the_exact_product),
        cmocka_unit_test(gelu_may_follow),
        cmocka_unit_test(the_largest_bytes_do_not_overflow),
        cmocka_unit_test(many_small_gradients_still_count),
        cmocka_unit_test(balance_tames_a_large_channel),
        cmocka_unit_test(stored_bytes_score_a_row_alike_in_any_batch),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tg_arena_free(&arena);
    return failures;
}
