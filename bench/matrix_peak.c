/* The machine's matrix peak: oneDNN's product in its best case, with packed weights and everything
 * in the cache. bench/speed drives it.
 *
 *   matrix_peak                           lists the types that the CPU multiplies in hardware
 *   matrix_peak TYPE ROWS INPUTS OUTPUTS  prints the seconds of the fastest of many products */
#include <dnnl.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/cpu.h"

enum { PRODUCTS = 40 };
enum { INPUT, WEIGHTS, OUTPUT, OPERANDS };

static const struct {
    const char *name;
    tg_isa least_isa;
    dnnl_data_type_t operands[OPERANDS];
} types[] = {
    {"f32", TG_ISA_PORTABLE, {dnnl_f32, dnnl_f32, dnnl_f32}},
    {"bf16", TG_ISA_AVX512_BF16, {dnnl_bf16, dnnl_bf16, dnnl_f32}},
    {"int8", TG_ISA_PORTABLE, {dnnl_u8, dnnl_s8, dnnl_s32}},
};

static void check(dnnl_status_t status) {
    if (status == dnnl_success)
        return;
    fprintf(stderr, "oneDNN failed with status %d\n", status);
    exit(1);
}

static dnnl_primitive_desc_t describe(dnnl_engine_t engine, const dnnl_data_type_t *type,
                                      int64_t rows, int64_t inputs, int64_t outputs) {
    const dnnl_dims_t sizes[OPERANDS] = {{rows, inputs}, {inputs, outputs}, {rows, outputs}};
    const dnnl_format_tag_t orders[OPERANDS] = {dnnl_ab, dnnl_format_tag_any, dnnl_ab};
    dnnl_memory_desc_t layouts[OPERANDS];
    dnnl_primitive_desc_t description;
#if DNNL_VERSION_MAJOR >= 3
    for (int i = 0; i < OPERANDS; i++)
        check(dnnl_memory_desc_create_with_tag(&layouts[i], 2, sizes[i], type[i], orders[i]));
    check(dnnl_matmul_primitive_desc_create(&description, engine, layouts[INPUT], layouts[WEIGHTS],
                                            NULL, layouts[OUTPUT], NULL));
#else
    for (int i = 0; i < OPERANDS; i++)
        check(dnnl_memory_desc_init_by_tag(&layouts[i], 2, sizes[i], type[i], orders[i]));
    dnnl_matmul_desc_t matmul;
    check(
        dnnl_matmul_desc_init(&matmul, &layouts[INPUT], &layouts[WEIGHTS], NULL, &layouts[OUTPUT]));
    check(dnnl_primitive_desc_create(&description, &matmul, NULL, engine, NULL));
#endif
    return description;
}

/* 0x3c in every byte is an ordinary number in each type. */
static dnnl_memory_t operand(dnnl_engine_t engine, dnnl_primitive_desc_t description,
                             dnnl_query_t which) {
    dnnl_memory_t memory;
    void *bytes;
    check(dnnl_memory_create(&memory, dnnl_primitive_desc_query_md(description, which, 0), engine,
                             DNNL_MEMORY_ALLOCATE));
    check(dnnl_memory_get_data_handle(memory, &bytes));
    memset(bytes, 0x3c,
           dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(description, which, 0)));
    return memory;
}

static double best_seconds(const dnnl_data_type_t *type, char **sizes) {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_t product;
    check(dnnl_engine_create(&engine, dnnl_cpu, 0));
    check(dnnl_stream_create(&stream, engine, dnnl_stream_in_order));
    dnnl_primitive_desc_t description =
        describe(engine, type, strtol(sizes[0], NULL, 10), strtol(sizes[1], NULL, 10),
                 strtol(sizes[2], NULL, 10));
    check(dnnl_primitive_create(&product, description));
    dnnl_exec_arg_t arguments[OPERANDS] = {
        {DNNL_ARG_SRC, operand(engine, description, dnnl_query_src_md)},
        {DNNL_ARG_WEIGHTS, operand(engine, description, dnnl_query_weights_md)},
        {DNNL_ARG_DST, operand(engine, description, dnnl_query_dst_md)},
    };
    double best = INFINITY;
    for (int i = 0; i < PRODUCTS; i++) {
        double started = omp_get_wtime();
        check(dnnl_primitive_execute(product, stream, OPERANDS, arguments));
        check(dnnl_stream_wait(stream));
        best = fmin(best, omp_get_wtime() - started);
    }
    return best;
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (argc == 1 && tg_best_isa() >= types[i].least_isa)
            puts(types[i].name);
        if (argc == 5 && strcmp(argv[1], types[i].name) == 0)
            return printf("%.9f\n", best_seconds(types[i].operands, argv + 2)) < 0;
    }
    return argc == 1 ? 0 : 2;
}
