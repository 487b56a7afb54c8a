/* One table of op cases, each checked by finite differences, against the reference kernels on every
 * instruction set that the CPU has, and across thread counts. Sizes are odd on purpose.
 * `test_ops cuda` checks the CUDA back end instead. */
#include "support/check.h"

#include <math.h>

#include "kernel/cpu.h"
#include "kernel/cuda.h"
#include "nn/adam.h"
#include "nn/decoding.h"
#include "nn/node.h"
#include "nn/ops.h"
#include "support/devices.h"
#include "support/reference.h"

enum { MOST_INPUTS = 4 };

typedef struct op_case op_case;
struct op_case {
    const char *name;
    tg_tensor *(*run)(tg_tape *, const op_case *, tg_tensor **inputs);
    tg_parameter_spec inputs[MOST_INPUTS];
    int variant;
    float dropout;
    bool forward_only;
};

static tg_tensor *linear(tg_tape *tape, const op_case *c, tg_tensor **in) {
    return (c->variant ? tg_logits : tg_linear)(tape, in[0], in[1], in[2]);
}

/* Each input is used twice, so its gradient must accumulate. */
static tg_tensor *reused(tg_tape *tape, const op_case *c, tg_tensor **in) {
    (void)c;
    tg_tensor *h = tg_linear(tape, in[0], in[1], NULL);
    return tg_blend(tape, 0.3F, tg_activate(tape, h, TG_GELU, 0), -0.2F,
                    tg_linear(tape, h, in[1], NULL));
}

static tg_tensor *activate(tg_tape *tape, const op_case *c, tg_tensor **in) {
    return tg_activate(tape, in[0], (tg_activation)c->variant, c->dropout);
}

static tg_tensor *softmax(tg_tape *tape, const op_case *c, tg_tensor **in) {
    (void)c;
    return tg_softmax(tape, in[0]);
}

static tg_tensor *norm(tg_tape *tape, const op_case *c, tg_tensor **in) {
    return tg_layer_norm(tape, in[0], c->dropout, in[3], &(tg_norm_weights){in[1], in[2], 1e-5F});
}

/* Lengths 1, 2, 70, 33 and 16, then two filler rows. */
enum { PACKED_ROWS = 124, DISTANCES = 2 * 73 };

static tg_tensor *attend(tg_tape *tape, const op_case *c, tg_tensor **in) {
    static const size_t start[] = {0, 1, 3, 73, 106, 122};
    tg_packing packing = {TG_COUNT(start) - 1, 70, PACKED_ROWS, start};
    return tg_attend(tape, in[0], &packing, (size_t)c->variant, c->dropout,
                     (tg_relative_terms){in[1], in[2], in[3]});
}

static tg_tensor *attend_with_offsets(tg_tape *tape, const op_case *c, tg_tensor **in) {
    float offsets[3 * 2 * 70];
    for (size_t i = 0; i < TG_COUNT(offsets); i++)
        offsets[i] = 2 * sinf((float)(i * i));
    return attend(tape, c,
                  (tg_tensor *[]){in[0], NULL, NULL, tg_input(tape, offsets, 3, 2 * 70, TG_F32)});
}

/* More sequences than the GPU has groups of them, two of which fill its tiles exactly. */
static tg_tensor *attend_many(tg_tape *tape, const op_case *c, tg_tensor **in) {
    static const size_t start[] = {0,  2,  3,  35, 36, 38, 41, 42, 44,  45,
                                   46, 48, 49, 52, 53, 54, 56, 57, 121, PACKED_ROWS};
    tg_packing packing = {TG_COUNT(start) - 1, 64, PACKED_ROWS, start};
    return tg_attend(tape, in[0], &packing, (size_t)c->variant, c->dropout,
                     (tg_relative_terms){in[1], in[2]});
}

/* Symmetric, with some rows empty. */
static tg_tensor *combine(tg_tape *tape, const op_case *c, tg_tensor **in) {
    size_t side = in[0]->value.rows;
    tg_csr *weights = tg_tape_csr(tape, side, side, side * side);
    for (size_t r = 0; r < side; r++) {
        tg_csr_begin_row(weights, r);
        for (size_t k = 0; k < side; k++)
            if (r * k % 5 == 1)
                tg_csr_append(weights, r, k, sinf((float)(r + k)));
    }
    return (c->variant ? tg_propagate : tg_combine)(tape, weights, in[0]);
}

static tg_tensor *gather(tg_tape *tape, const op_case *c, tg_tensor **in) {
    (void)c;
    static const size_t rows[] = {4, 0, 4, SIZE_MAX, 2};
    return tg_blend(tape, 1, tg_gather(tape, in[0], rows, 5), 1, tg_repeat(tape, in[1], 5));
}

static tg_tensor *losses(tg_tape *tape, const op_case *c, tg_tensor **in) {
    static const float wanted[] = {0, 1, 0, 0.25F, 0, 0.75F};
    bool independent = c->variant;
    tg_tensor *p[2];
    for (size_t i = 0; i < 2; i++)
        p[i] = independent ? tg_activate(tape, in[i], TG_SIGMOID, 0) : tg_softmax(tape, in[i]);
    tg_cross_entropy(tape, p[0], tg_input(tape, wanted, 2, 3, TG_F32), 0.5F, independent);
    tg_jensen_shannon(tape, p[0], p[1], 3, independent);
    return p[0];
}

static tg_tensor *rms_norm(tg_tape *tape, const op_case *c, tg_tensor **in) {
    (void)c;
    return tg_rms_norm(tape, in[0], in[1], 1e-6F);
}

static tg_tensor *gate(tg_tape *tape, const op_case *c, tg_tensor **in) {
    (void)c;
    return tg_gate(tape, in[0], in[1]);
}

static tg_tensor *attend_cached(tg_tape *tape, const op_case *c, tg_tensor **in) {
    static const tg_key_range ranges[] = {{3, 1, 0}, {0, 70, 69}, {0, 70, 0}, {54, 16, 7}, {9, 33}};
    return tg_attend_cached(tape, in[0], (tg_memory){in[1]->value, in[2]->value}, ranges,
                            (size_t)c->variant, in[3] ? in[3]->value : (tg_matrix){0});
}

/* The variant is the temperature in tenths. */
static tg_tensor *sample(tg_tape *tape, const op_case *c, tg_tensor **in) {
    static const float draws[] = {0.013F, 0.21F, 0.5F, 0.77F, 0.993F};
    int32_t chosen[TG_COUNT(draws)];
    float *columns = tg_tape_allocate(tape, TG_COUNT(draws), sizeof *columns);
    tg_sample(tape, in[0], (float)c->variant / 10, draws, chosen);
    for (size_t r = 0; r < TG_COUNT(draws); r++)
        columns[r] = (float)chosen[r];
    return tg_input(tape, columns, TG_COUNT(draws), 1, TG_F32);
}

/* clang-format off */
#define M(rows, cols) {TG_DENSE, rows, cols, 0, 1}
#define WIDE(rows, cols) {TG_DENSE, rows, cols, 0, 8}
#define V(rows, cols) {TG_VECTOR, rows, cols, 0, 1}
#define T(rows, cols) {TG_TABLE, rows, cols, 0, 1}
/* clang-format on */

static const op_case cases[] = {
    {"linear", linear, {M(67, 35), M(301, 35), V(1, 301)}},
    {"linear, tall and aligned", linear, {M(1100, 16), M(24, 16), V(1, 24)}},
    {"linear, one aligned row", linear, {M(1, 72), M(16, 72), V(1, 16)}},
    {"linear, one row", linear, {M(1, 3), M(1, 3)}},
    {"logits", linear, {M(5, 33), M(3, 33), V(1, 3)}, 1},
    {"inputs used twice", reused, {M(9, 19), M(19, 19)}},
    {"dropout", activate, {M(7, 13)}, TG_IDENTITY, 0.3F},
    {"relu", activate, {WIDE(3, 11)}, TG_RELU, 0.2F},
    {"elu", activate, {WIDE(7, 13)}, TG_ELU},
    {"gelu", activate, {WIDE(131, 133)}, TG_GELU},
    {"gelu with dropout", activate, {M(5, 17)}, TG_GELU, 0.1F},
    {"sigmoid", activate, {WIDE(7, 13)}, TG_SIGMOID},
    {"softmax", softmax, {V(5, 37)}},
    {"norm", norm, {M(3, 7), V(1, 7), V(1, 7)}},
    {"norm with residual", norm, {M(99, 171), V(1, 171), V(1, 171), M(99, 171)}, 0, 0.1F},
    {"norm of wide rows", norm, {M(9, 776), V(1, 776), V(1, 776), M(9, 776)}, 0, 0.1F},
    {"attention", attend, {M(PACKED_ROWS, 3 * 64)}, 2},
    {"attention, odd heads", attend, {M(PACKED_ROWS, 3 * 15)}, 3, 0.2F},
    {"attention with offsets", attend_with_offsets, {M(PACKED_ROWS, 3 * 15)}, 3, 0.2F},
    {"relative attention",
     attend,
     {M(PACKED_ROWS, 3 * 64), M(DISTANCES, 64), V(TG_BIAS_ROWS, 64)},
     1},
    {"relative attention, odd heads",
     attend,
     {M(PACKED_ROWS, 3 * 38), M(DISTANCES, 38), V(TG_BIAS_ROWS, 38)},
     2,
     0.2F},
    {"relative attention, many sequences",
     attend_many,
     {M(PACKED_ROWS, 3 * 32), M(2 * 64, 32), V(TG_BIAS_ROWS, 32)},
     2,
     0.1F},
    {"combine", combine, {M(41, 215)}},
    {"combine a table", combine, {T(41, 215)}},
    {"propagate", combine, {M(41, 7)}, 1},
    {"gather and repeat", gather, {T(6, 21), V(1, 21)}},
    {"softmax losses", losses, {V(2, 3), V(2, 3)}},
    {"sigmoid losses", losses, {V(2, 3), V(2, 3)}, 1},
    {"rms norm", rms_norm, {{TG_VECTOR, 99, 171, 0.5F, 1}, V(1, 171)}, .forward_only = true},
    {"gate", gate, {WIDE(131, 133), M(131, 133)}, .forward_only = true},
    {"cached attention",
     attend_cached,
     {M(5, 128), M(70, 128), M(70, 128)},
     2,
     .forward_only = true},
    {"cached attention, odd heads and biases",
     attend_cached,
     {M(5, 3 * 71), M(70, 3 * 71), M(70, 3 * 71), V(2 * 20 + 1, 3)},
     3,
     .forward_only = true},
    {"sample", sample, {{TG_VECTOR, 5, 4001, 0, 8}}, 7, .forward_only = true},
    {"greedy choice", sample, {V(5, 4001)}, 0, .forward_only = true},
};

typedef struct {
    const op_case *op;
    tg_tape tape;
    tg_parameters set;
    tg_tensor *inputs[MOST_INPUTS];
    tg_matrix output; /* f32, in host memory */
} trial;

/* Whether each array has an allocation of its own, in place of a poisoned part of an arena. */
static bool arrays_apart;

static void begin(trial *t, const op_case *op, tg_device *device) {
    static const tg_group group = {0.01F, 0.5F, 0.1F};
    *t = (trial){op, {device, !op->forward_only}, {device, true, .random = {7}}};
    t->tape.pool.apart = t->set.memory.apart = arrays_apart;
    for (size_t i = 0; i < MOST_INPUTS && op->inputs[i].rows; i++) {
        tg_parameter_spec spec = op->inputs[i];
        spec.group = &group;
        t->inputs[i] = tg_declare(&t->set, spec, "input %zu", i);
    }
}

static void end(trial *t) {
    free(t->output.data);
    tg_parameters_free(&t->set);
    tg_tape_free(&t->tape);
    tg_device_close(t->tape.device);
}

/* Leaves NaN where the op's results will go, so that an unwritten element shows. */
static void poison(tg_tape *tape) {
    enum { BYTES = 1 << 20 };
    void *memory = tg_pool_take(&tape->pool, tape->device, BYTES);
    static uint8_t ones[BYTES];
    TG_RUN(tape, upload, memory, memset(ones, 0xff, BYTES), BYTES);
    tg_pool_return(&tape->pool, memory);
}

static double take_loss(tg_tape *tape) {
    tg_step_sums sums = {0}, *on_device = tg_tape_sums(tape);
    TG_RUN(tape, download, &sums, on_device, sizeof sums);
    TG_RUN(tape, zero, on_device, sizeof sums);
    return sums.loss;
}

/* The tape's loss plus a fixed random projection of the output, and optionally its gradients. */
static double evaluate(trial *t, bool backward) {
    tg_tape *tape = &t->tape;
    tape->random = (tg_random){3};
    if (!arrays_apart)
        poison(tape);
    tg_tensor *out = t->op->run(tape, t->op, t->inputs);
    size_t count = tg_matrix_count(out->value);
    free(t->output.data);
    t->output = (tg_matrix){calloc(count, sizeof(float)), out->value.rows, out->value.cols, TG_F32};
    tg_output(tape, out, t->output.data);
    tg_matrix gradient = tg_new_gradient(tape, out->value), direction = gradient;
    direction.data = tg_tape_allocate(tape, count, sizeof(float));
    tg_random random = {11};
    double total = take_loss(tape);
    for (size_t i = 0; i < count; i++) {
        matrix_set(direction, i, tg_random_normal(&random));
        total += matrix_get(direction, i) * matrix_get(t->output, i);
    }
    TG_RUN(tape, upload, gradient.data, direction.data, tg_matrix_bytes(direction));
    tg_give_gradient(tape, out, gradient);
    if (backward)
        tg_tape_backward(tape);
    assert_ok(tg_tape_finish(tape, &test_error));
    return total;
}

static void check_finite_differences(const op_case *op, tg_device *device) {
    const double step = 0.01;
    trial t;
    begin(&t, op, device);
    evaluate(&t, true);
    tg_random random = {5};
    for (tg_parameter *p = t.set.first; p; p = p->next)
        for (int probe = 0; probe < 6; probe++) {
            size_t i = tg_random_below(&random, tg_matrix_count(p->master));
            double value = matrix_get(p->master, i), slope = matrix_get(p->tensor.gradient, i);
            matrix_set(p->master, i, value + step);
            double above = evaluate(&t, false);
            matrix_set(p->master, i, value - step);
            double below = evaluate(&t, false);
            matrix_set(p->master, i, value);
            assert_near(slope, (above - below) / (2 * step), 2e-3 * (1 + fabs(slope)));
        }
    end(&t);
}

/* The tolerance is a share of the largest expected value. */
static void check_same(tg_matrix actual, tg_matrix expected, double tolerance) {
    double largest = 0;
    for (size_t i = 0; i < tg_matrix_count(expected); i++)
        largest = fmax(largest, fabs(matrix_get(expected, i)));
    assert_true(largest > 0);
    for (size_t i = 0; i < tg_matrix_count(expected); i++)
        assert_near(matrix_get(actual, i), matrix_get(expected, i), tolerance * largest);
}

/* `expected` is host memory. */
static void check_held(tg_device *device, tg_matrix actual, tg_matrix expected, double tolerance) {
    tg_matrix copy = host_copy(device, actual);
    check_same(copy, expected, tolerance);
    free(copy.data);
}

/* Outputs and gradients; then the optimiser, from the same gradients, for two steps. */
static void check_agreement(const op_case *op, tg_device *tested, tg_device *oracle,
                            double tolerance) {
    trial a, b;
    begin(&a, op, tested);
    begin(&b, op, oracle);
    for (int step = 0; step < 2; step++) {
        double loss = evaluate(&a, true), expected = evaluate(&b, true);
        if (op->run == losses)
            assert_near(loss, expected, tolerance * fabs(expected));
        check_same(a.output, b.output, tolerance);
        if (op->forward_only)
            break;
        for (tg_parameter *p = a.set.first, *q = b.set.first; p; p = p->next, q = q->next) {
            check_held(tested, p->tensor.gradient, q->tensor.gradient, tolerance);
            TG_RUN(&a.tape, upload, p->tensor.gradient.data, q->tensor.gradient.data,
                   tg_matrix_bytes(q->tensor.gradient));
        }
        assert_ok(tg_adam_update(&a.tape, &a.set, 1, 1, &loss, &test_error));
        assert_ok(tg_adam_update(&b.tape, &b.set, 1, 1, &loss, &test_error));
        for (tg_parameter *p = a.set.first, *q = b.set.first; p; p = p->next, q = q->next)
            check_held(tested, p->master, q->master, fmin(tolerance, 1e-4));
    }
    end(&a);
    end(&b);
}

static tg_device *open_cpu(int isa, int threads) {
    tg_device *device;
    assert_ok(tg_cpu_open((tg_isa)isa, threads, &device, &test_error));
    return device;
}

static void op_is_right(void **state) {
    const op_case *op = *state;
    for (int isa = TG_ISA_PORTABLE; isa <= (int)tg_best_isa(); isa++) {
        tg_device *device = open_cpu(isa, 2);
        bool exact = device->compute == TG_F32;
        double tolerance = exact ? 2e-5 : 2e-2;
        check_agreement(op, device, open_reference_device(device->compute), tolerance);
        /* Only oneDNN may order its sums by the thread count. */
        bool uses_product = op->run == linear || op->run == reused;
        check_agreement(op, open_cpu(isa, 3), open_cpu(isa, 1), uses_product ? tolerance : 0);
        if (exact && !op->forward_only)
            check_finite_differences(op, open_cpu(isa, 1));
    }
}

static void op_is_right_on_cuda(void **state) {
    for (tg_dtype type = TG_F32; type <= TG_BF16; type++)
        for (int apart = 0; apart < 2; apart++) {
            tg_device *device;
            arrays_apart = apart;
            assert_ok(tg_cuda_open(type, 1, &device, &test_error));
            check_agreement(*state, device, open_reference_device(type),
                            type == TG_F32 ? 2e-5 : 2e-2);
        }
}

int main(int argc, char **argv) {
    CMUnitTestFunction check =
        argc > 1 && strcmp(argv[1], "cuda") == 0 ? op_is_right_on_cuda : op_is_right;
    struct CMUnitTest tests[TG_COUNT(cases)];
    for (size_t i = 0; i < TG_COUNT(cases); i++)
        tests[i] = (struct CMUnitTest){cases[i].name, check, NULL, NULL, (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
