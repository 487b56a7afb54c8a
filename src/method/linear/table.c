#include "method/linear/table.h"

#include <math.h>

#include "base/dtype.h"
#include "base/memory.h"
#include "base/vectorized.h"

enum {
    ROWS_PER_BUCKET = TG_BUCKET_SLOTS / 2,
    BUCKET_WORDS = sizeof(tg_bucket) / sizeof(uint32_t),
    LANES = 8, /* a row is read in multiples of this many classes */
    MOST_VECTORS = 4,
    PADDING_ROWS = 4,
    IDF_UNITS = 16,
    LARGEST_WEIGHT = 127,
    READING_FIELDS = sizeof(tg_reading) / sizeof(float)
};

/* A step's code is 8 bits of a float: 6 of the exponent, counted from 2^-48, and 2 of the rest. */
enum { STEP_SHIFT = 21, SMALLEST_STEP = (127 - 48) << 2 };

static const float largest_stored_number = 1e6F;

static float decode_step(uint8_t code) {
    return tg_float_of((uint32_t)(code + SMALLEST_STEP) << STEP_SHIFT);
}

/* Rounds up. */
static uint8_t encode_step(float step) {
    int32_t code = (int32_t)(tg_bits_of(step) >> STEP_SHIFT) + 1 - SMALLEST_STEP;
    return (uint8_t)TG_MIN(TG_MAX(code, 0), UINT8_MAX);
}

tg_status tg_weight_table_new(size_t row_count, size_t classes, tg_weight_table *out,
                              tg_error *error) {
    tg_weight_table table = {classes, row_count, {TG_CEIL_DIV(row_count, ROWS_PER_BUCKET)}};
    table.index.buckets = tg_allocate_lines(table.index.bucket_count, sizeof(tg_bucket));
    table.rows = tg_allocate_dense(row_count + PADDING_ROWS, tg_row_bytes(&table));
    table.bias = tg_allocate(classes, sizeof(float));
    if (!table.index.buckets || !table.rows || !table.bias) {
        tg_weight_table_free(&table);
        return tg_out_of_memory(error);
    }
    memset(table.index.buckets, 0, table.index.bucket_count * sizeof(tg_bucket));
    *out = table;
    return TG_OK;
}

void tg_weight_table_free(tg_weight_table *table) {
    free(table->index.buckets);
    free(table->rows);
    free(table->bias);
    *table = (tg_weight_table){0};
}

void tg_weight_table_set_idf(tg_weight_table *table, size_t row, float idf) {
    tg_row_at(table, row)->idf = (uint8_t)TG_MIN(lrintf(idf * IDF_UNITS), UINT8_MAX);
}

TG_VECTORIZED static void round_weights(tg_weight_row *out, const float *weights, size_t classes) {
    uint32_t largest = 0; /* the bits of positive floats are in the floats' order */
#pragma omp simd reduction(max : largest)
    for (size_t c = 0; c < classes; c++)
        largest = TG_MAX(largest, tg_bits_of(fabsf(weights[c])));
    out->step = encode_step(tg_float_of(largest) / LARGEST_WEIGHT);
    float units = 1 / decode_step(out->step);
#pragma omp simd
    for (size_t c = 0; c < classes; c++)
        out->weights[c] = (int8_t)(int32_t)(weights[c] * units + copysignf(0.5F, weights[c]));
}

void tg_weight_table_set_weights(tg_weight_table *table, size_t row, const float *weights) {
    round_weights(tg_row_at(table, row), weights, table->classes);
}

tg_status tg_weight_table_store(const tg_weight_table *table, tg_archive *archive,
                                tg_error *error) {
    TG_CHECK(tg_archive_put(archive, "linear.buckets", TG_U32, table->index.bucket_count,
                            BUCKET_WORDS, table->index.buckets, error));
    TG_CHECK(tg_archive_put(archive, "linear.rows", TG_U8, table->row_count + PADDING_ROWS,
                            tg_row_bytes(table), table->rows, error));
    TG_CHECK(tg_archive_put(archive, "linear.bias", TG_F32, 1, table->classes, table->bias, error));
    return tg_archive_put(archive, "linear.reading", TG_F32, 1, READING_FIELDS, &table->reading,
                          error);
}

static bool are_moderate(const tg_array *array) {
    const float *numbers = array->data;
    for (size_t i = 0; i < array->count; i++)
        if (!(fabsf(numbers[i]) <= largest_stored_number))
            return false;
    return true;
}

tg_status tg_weight_table_open(const tg_archive *archive, size_t classes, tg_weight_table *out,
                               tg_error *error) {
    tg_weight_table table = {classes};
    const tg_array *buckets, *rows, *bias, *reading;
    TG_CHECK(tg_archive_require(archive, "linear.buckets", TG_U32, TG_ANY_SIZE, BUCKET_WORDS,
                                &buckets, error));
    TG_CHECK(tg_archive_require(archive, "linear.rows", TG_U8, TG_ANY_SIZE, tg_row_bytes(&table),
                                &rows, error));
    TG_CHECK(tg_archive_require(archive, "linear.bias", TG_F32, 1, classes, &bias, error));
    TG_CHECK(
        tg_archive_require(archive, "linear.reading", TG_F32, 1, READING_FIELDS, &reading, error));
    table.index.bucket_count = buckets->count / BUCKET_WORDS;
    size_t stored_rows = rows->count / tg_row_bytes(&table);
    if (!table.index.bucket_count || table.index.bucket_count > UINT32_MAX ||
        stored_rows <= PADDING_ROWS || !are_moderate(bias) || !are_moderate(reading))
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the table of weights is damaged; train the model again",
                       tg_archive_source(archive));
    table.row_count = stored_rows - PADDING_ROWS;
    table.index.buckets = (tg_bucket *)buckets->data;
    table.rows = (uint8_t *)rows->data;
    table.bias = (float *)bias->data;
    memcpy(&table.reading, reading->data, sizeof table.reading);
    *out = table;
    return TG_OK;
}

TG_VECTORIZED static void find_rows(const tg_weight_table *table, const uint64_t *hashes,
                                    size_t count, uint32_t *restrict rows) {
    size_t last_read = TG_ROUND_UP(table->classes, LANES) - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t found = tg_index_find(table->index, hashes[i]);
        rows[i] = found < table->row_count ? found : 0;
        const tg_weight_row *row = tg_row_at(table, rows[i]);
        __builtin_prefetch(row);
        __builtin_prefetch(row->weights + last_read);
    }
}

void tg_weight_table_find(const tg_weight_table *table, const uint64_t *hashes, size_t count,
                          uint32_t *rows) {
    find_rows(table, hashes, count, rows);
}

/* The compiler widens bytes well only when they are spelled as vectors. */
typedef int8_t __attribute__((vector_size(LANES))) byte_vector;
typedef int32_t __attribute__((vector_size(LANES * sizeof(int32_t)))) integer_vector;
typedef float __attribute__((vector_size(LANES * sizeof(float)))) float_vector;

/* Adds `vectors` x LANES classes from `first`; it is a constant, so that the sums stay in
 * registers. Lanes past the last class read into the next row, and are thrown away. */
static TG_INLINE void add_vectors(const tg_weight_table *table, const uint32_t *rows,
                                  const float *values, size_t count, size_t first, size_t vectors,
                                  float *scores) {
    float_vector sums[MOST_VECTORS] = {0};
    for (size_t i = 0; i < count; i++) {
        const tg_weight_row *row = tg_row_at(table, rows[i]);
        float factor = values[i] * decode_step(row->step);
#pragma GCC unroll 4
        for (size_t v = 0; v < vectors; v++) {
            byte_vector b;
            memcpy(&b, row->weights + first + v * LANES, sizeof b);
            integer_vector weights = {b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]};
            sums[v] += factor * __builtin_convertvector(weights, float_vector);
        }
    }
    float totals[MOST_VECTORS * LANES];
    memcpy(totals, sums, sizeof totals);
    for (size_t c = 0; c < TG_MIN(vectors * LANES, table->classes - first); c++)
        scores[first + c] += totals[c];
}

TG_VECTORIZED static void add_rows(const tg_weight_table *table, const uint32_t *rows,
                                   const float *values, size_t count, float *scores) {
    for (size_t first = 0; first < table->classes; first += (size_t)MOST_VECTORS * LANES) {
        size_t vectors = TG_CEIL_DIV(table->classes - first, LANES);
        if (vectors == 1)
            add_vectors(table, rows, values, count, first, 1, scores);
        else if (vectors == 2)
            add_vectors(table, rows, values, count, first, 2, scores);
        else if (vectors == 3)
            add_vectors(table, rows, values, count, first, 3, scores);
        else
            add_vectors(table, rows, values, count, first, MOST_VECTORS, scores);
    }
}

void tg_weight_table_add_rows(const tg_weight_table *table, const uint32_t *rows,
                              const float *values, size_t count, float *scores) {
    add_rows(table, rows, values, count, scores);
}
