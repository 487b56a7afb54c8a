/* Dense products through oneDNN's matmul, versions 2 and 3. Creating a primitive costs as much as
 * a mid-sized product, so each shape's is kept. */
#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>
#include <xxhash.h>

#include "base/memory.h"
#include "kernel/cpu/device.h"

enum { SLOTS = 4096, MOST_PLANS = SLOTS / 2 };
enum { A, B, OUT, SCRATCH, BIAS, OPERANDS };

/* Hashed and compared as bytes, so every field has one width. */
typedef struct {
    int64_t m, n, k, input_type, output_type, flags, has_bias, threads;
} shape;

typedef struct {
    shape shape;
    dnnl_primitive_t primitive; /* NULL in an empty slot */
    dnnl_memory_t operands[OPERANDS];
    size_t scratch_bytes;
} plan;

struct tg_products {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    size_t count;
    plan plans[SLOTS];
};

#define DNNL_TRY(call) \
    do { \
        status = (call); \
        if (status != dnnl_success) \
            goto done; \
    } while (0)

/* A handle in version 3, a structure in version 2. */
typedef dnnl_memory_desc_t layout;

#if DNNL_VERSION_MAJOR >= 3
#define LAYOUT(value) (value)
#define make_layout dnnl_memory_desc_create_with_tag
#define free_layout dnnl_memory_desc_destroy
#define describe_matmul dnnl_matmul_primitive_desc_create
#define append_sum(post_ops) dnnl_post_ops_append_sum(post_ops, 1, 0, dnnl_data_type_undef)
#else
#define LAYOUT(value) (&(value))
#define make_layout dnnl_memory_desc_init_by_tag
#define free_layout(value) (void)(value)
#define append_sum(post_ops) dnnl_post_ops_append_sum(post_ops, 1)

static dnnl_status_t describe_matmul(dnnl_primitive_desc_t *out, dnnl_engine_t engine,
                                     const layout *a, const layout *b, const layout *bias,
                                     const layout *result, dnnl_primitive_attr_t attributes) {
    dnnl_matmul_desc_t matmul;
    dnnl_status_t status = dnnl_matmul_desc_init(&matmul, a, b, bias, result);
    return status ? status : dnnl_primitive_desc_create(out, &matmul, attributes, engine, NULL);
}
#endif

static dnnl_status_t matrix_layout(layout *out, int64_t rows, int64_t cols, int64_t type,
                                   bool transposed) {
    return make_layout(out, 2, (dnnl_dims_t){rows, cols}, type == TG_BF16 ? dnnl_bf16 : dnnl_f32,
                       transposed ? dnnl_ba : dnnl_ab);
}

static dnnl_status_t describe(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const shape *s) {
    dnnl_status_t status;
    layout layouts[OPERANDS] = {0};
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_post_ops_t post_ops = NULL;
    DNNL_TRY(matrix_layout(&layouts[A], s->m, s->k, s->input_type, s->flags & TG_TRANSPOSE_A));
    DNNL_TRY(matrix_layout(&layouts[B], s->k, s->n, s->input_type, s->flags & TG_TRANSPOSE_B));
    DNNL_TRY(matrix_layout(&layouts[OUT], s->m, s->n, s->output_type, false));
    DNNL_TRY(matrix_layout(&layouts[BIAS], 1, s->n, TG_F32, false));
    DNNL_TRY(dnnl_primitive_attr_create(&attributes));
    /* oneDNN's own scratchpad would tie the primitive to the thread that created it. */
    DNNL_TRY(dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user));
    if (s->flags & TG_ACCUMULATE) {
        DNNL_TRY(dnnl_post_ops_create(&post_ops));
        DNNL_TRY(append_sum(post_ops));
        DNNL_TRY(dnnl_primitive_attr_set_post_ops(attributes, post_ops));
    }
    status = describe_matmul(out, engine, LAYOUT(layouts[A]), LAYOUT(layouts[B]),
                             s->has_bias ? LAYOUT(layouts[BIAS]) : NULL, LAYOUT(layouts[OUT]),
                             attributes);
done:
    dnnl_post_ops_destroy(post_ops);
    dnnl_primitive_attr_destroy(attributes);
    for (int i = 0; i < OPERANDS; i++)
        free_layout(layouts[i]);
    return status;
}

static void clear_plan(plan *p) {
    dnnl_primitive_destroy(p->primitive);
    for (int i = 0; i < OPERANDS; i++)
        dnnl_memory_destroy(p->operands[i]);
    *p = (plan){0};
}

static void clear_plans(struct tg_products *products) {
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (products->plans[slot].primitive)
            clear_plan(&products->plans[slot]);
    products->count = 0;
}

static dnnl_status_t make_plan(plan *p, dnnl_engine_t engine, const shape *s) {
    static const dnnl_query_t queries[OPERANDS] = {dnnl_query_src_md, dnnl_query_weights_md,
                                                   dnnl_query_dst_md, dnnl_query_scratchpad_md,
                                                   dnnl_query_weights_md};
    dnnl_status_t status;
    dnnl_primitive_desc_t description = NULL;
    DNNL_TRY(describe(&description, engine, s));
    for (int i = 0; i < BIAS + s->has_bias; i++)
        DNNL_TRY(dnnl_memory_create(
            &p->operands[i], dnnl_primitive_desc_query_md(description, queries[i], i == BIAS),
            engine, DNNL_MEMORY_NONE));
    p->scratch_bytes =
        dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(description, queries[SCRATCH], 0));
    p->shape = *s;
    status = dnnl_primitive_create(&p->primitive, description);
done:
    if (status != dnnl_success)
        clear_plan(p);
    dnnl_primitive_desc_destroy(description);
    return status;
}

static dnnl_status_t find_plan(tg_cpu *cpu, const shape *s, plan **out) {
    dnnl_status_t status = dnnl_success;
    if (!cpu->products && !(cpu->products = tg_allocate(1, sizeof *cpu->products)))
        return dnnl_out_of_memory;
    struct tg_products *products = cpu->products;
    if (!products->engine)
        DNNL_TRY(dnnl_engine_create(&products->engine, dnnl_cpu, 0));
    if (!products->stream)
        DNNL_TRY(dnnl_stream_create(&products->stream, products->engine, dnnl_stream_in_order));
    if (products->count == MOST_PLANS)
        clear_plans(products);

    size_t slot = XXH3_64bits(s, sizeof *s) % SLOTS;
    while (products->plans[slot].primitive &&
           memcmp(&products->plans[slot].shape, s, sizeof *s) != 0)
        slot = (slot + 1) % SLOTS;
    *out = &products->plans[slot];
    if (!(*out)->primitive) {
        DNNL_TRY(make_plan(*out, products->engine, s));
        products->count++;
    }
done:
    return status;
}

static dnnl_status_t execute(tg_cpu *cpu, const shape *s, void *data[OPERANDS]) {
    static const int roles[OPERANDS] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST,
                                        DNNL_ARG_SCRATCHPAD, DNNL_ARG_BIAS};
    dnnl_status_t status;
    plan *p;
    DNNL_TRY(find_plan(cpu, s, &p));
    data[SCRATCH] = tg_cpu_scratch(&cpu->device, p->scratch_bytes);
    if (!data[SCRATCH])
        return dnnl_out_of_memory;
    dnnl_exec_arg_t arguments[OPERANDS];
    int count = BIAS + (int)s->has_bias;
    for (int i = 0; i < count; i++) {
        arguments[i] = (dnnl_exec_arg_t){roles[i], p->operands[i]};
        DNNL_TRY(dnnl_memory_set_data_handle(p->operands[i], data[i]));
    }
    DNNL_TRY(dnnl_primitive_execute(p->primitive, cpu->products->stream, count, arguments));
    status = dnnl_stream_wait(cpu->products->stream);
done:
    return status;
}

/* oneDNN repacks a row-major `b` in narrow columns. If b has left the cache, as weights and saved
 * activations have, each of those reads waits for memory; reading it in order first costs far less.
 */
static void bring_into_cache(const tg_device *device, tg_matrix b) {
    enum { LINE = 64, SMALLEST = 1 << 18, LARGEST = 1 << 24 };
    size_t bytes = tg_matrix_bytes(b);
    if (bytes < SMALLEST || bytes > LARGEST)
        return;
#pragma omp parallel for num_threads(device->threads)
    for (size_t at = 0; at < bytes; at += LINE)
        (void)((const volatile char *)b.data)[at];
}

void tg_cpu_product(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                    unsigned flags) {
    shape s = {.m = (int64_t)out.rows,
               .n = (int64_t)out.cols,
               .k = (int64_t)(flags & TG_TRANSPOSE_A ? a.rows : a.cols),
               .input_type = a.type,
               .output_type = out.type,
               .flags = flags,
               .has_bias = bias != NULL,
               .threads = device->threads};
    if (!(flags & TG_TRANSPOSE_B))
        bring_into_cache(device, b);
    /* oneDNN takes its thread count from the calling thread's OpenMP setting. */
    int host_threads = omp_get_max_threads();
    omp_set_num_threads(device->threads);
    dnnl_status_t status =
        execute((tg_cpu *)device, &s, (void *[]){a.data, b.data, out.data, NULL, (void *)bias});
    omp_set_num_threads(host_threads);
    if (status != dnnl_success)
        tg_device_fail(device, status == dnnl_out_of_memory ? TG_ERROR_MEMORY : TG_ERROR_DEVICE,
                       "oneDNN could not multiply %zu x %zu by %zu x %zu: %s", a.rows, a.cols,
                       b.rows, b.cols, dnnl_status2str(status));
}

void tg_products_free(struct tg_products *products) {
    if (!products)
        return;
    clear_plans(products);
    dnnl_stream_destroy(products->stream);
    if (products->engine)
        dnnl_engine_destroy(products->engine);
    free(products);
}
