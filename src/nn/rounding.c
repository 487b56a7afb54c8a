#include "nn/rounding.h"

#include <math.h>

#include "base/memory.h"

/* Keeps inverses finite. */
#define TINY 1e-30F

static float column_size(tg_matrix x, size_t col) {
    const float *values = x.data;
    float squares = 0;
    for (size_t at = col; at < tg_matrix_count(x); at += x.cols)
        squares += values[at] * values[at];
    return sqrtf(squares / (float)x.rows);
}

/* Each size gains a tenth of the mean, since a channel that is quiet here may not stay so. */
static float padding(tg_matrix x) {
    float sum = 0;
    for (size_t c = 0; c < x.cols; c++)
        sum += column_size(x, c);
    return 0.1F * sum / (float)x.cols + TINY;
}

/* sqrt(weights / inputs) leaves a channel equally large in both, which makes the error least. */
void tg_find_balance(tg_matrix inputs, tg_matrix weights, float *balance) {
    float input_padding = padding(inputs), weight_padding = padding(weights);
    for (size_t c = 0; c < inputs.cols; c++)
        balance[c] = sqrtf((column_size(weights, c) + weight_padding) /
                           (column_size(inputs, c) + input_padding));
}

static float balanced(tg_matrix floats, const float *balance, size_t row, size_t col) {
    size_t at = row * floats.cols + col;
    float value = floats.type == TG_BF16 ? tg_from_bf16(((const uint16_t *)floats.data)[at])
                                         : ((const float *)floats.data)[at];
    return balance ? value * (1 / balance[col]) : value;
}

void tg_round_to_bytes(tg_stored out, tg_matrix floats, bool multiplied) {
    const float round_to_integer = 0x1.8p23F;
    for (size_t r = 0; r < floats.rows; r++) {
        float largest = TINY, previous = 0;
        for (size_t c = 0; c < floats.cols; c++) {
            float value = balanced(floats, out.balance, r, c);
            float reach = TG_MAX(fabsf(value), fabsf(value + previous));
            largest = TG_MAX(largest, reach);
            previous = multiplied && c % 2 == 0 ? value : 0;
        }
        out.scales[r] = largest * (1.0F / TG_MOST_STEPS);
        float factor = 1 / out.scales[r];
        int8_t *bytes = (int8_t *)out.values.data + r * floats.cols;
        /* The sum's lowest byte is the integer. Casting a NaN instead would be undefined. */
        for (size_t c = 0; c < floats.cols; c++)
            bytes[c] =
                (int8_t)tg_bits_of(balanced(floats, out.balance, r, c) * factor + round_to_integer);
    }
}

void tg_widen_bytes(float *out, tg_stored bytes) {
    const int8_t *values = bytes.values.data;
    for (size_t r = 0; r < bytes.values.rows; r++)
        for (size_t c = 0; c < bytes.values.cols; c++)
            *out++ = bytes.scales[r] * (float)*values++ * (bytes.balance ? bytes.balance[c] : 1);
}
