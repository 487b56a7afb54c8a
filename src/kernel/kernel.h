/* The kernel table: everything that the engine asks of a processor.
 *
 * Pointers handed to a kernel are device memory, which only kernels may read or write. Matrices are
 * contiguous, row-major, and f32 or bf16; arithmetic is always f32. A kernel that fails records the
 * first error in its device and leaves its outputs undefined. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"

/* A function that a GPU's kernels call too. */
#ifdef __CUDACC__
#define TG_SHARED static inline __host__ __device__
#else
#define TG_SHARED static inline
#endif

typedef struct {
    void *data; /* NULL for an optional argument that is absent */
    size_t rows, cols;
    tg_dtype type;
} tg_matrix;

TG_SHARED size_t tg_matrix_count(tg_matrix matrix) {
    return matrix.rows * matrix.cols;
}

static inline size_t tg_matrix_bytes(tg_matrix matrix) {
    return tg_matrix_count(matrix) * tg_dtype_size(matrix.type);
}

/* The same shape and type, with no memory yet. */
static inline tg_matrix tg_matrix_like(tg_matrix matrix) {
    return (tg_matrix){NULL, matrix.rows, matrix.cols, matrix.type};
}

/* A view of `count` rows from `first`. */
static inline tg_matrix tg_matrix_rows(tg_matrix matrix, size_t first, size_t count) {
    char *data = (char *)matrix.data + first * matrix.cols * tg_dtype_size(matrix.type);
    return (tg_matrix){data, count, matrix.cols, matrix.type};
}

/* Compressed rows. With `target`, row r stands for row target[r] of a taller matrix. */
typedef struct {
    size_t rows, entries;
    const size_t *start; /* [rows + 1], from 0 to `entries` */
    const int32_t *column;
    const float *value;
    const int32_t *target;
} tg_sparse;

/* Element i is kept, and scaled, if tg_dropout_bits(key, i) >= threshold. All zero: no dropout. */
typedef struct {
    uint32_t key, threshold;
    float scale;
} tg_dropout;

/* Mixes the bits of `x` in place. A macro, so that scalars and vectors draw the same mask. */
#define TG_SCRAMBLE(x) ((x) ^= (x) >> 16, (x) *= 0x85ebca6bU, (x) ^= (x) >> 13, (x) *= 0xc2b2ae35U)

TG_SHARED uint32_t tg_dropout_bits(uint32_t key, size_t index) {
    uint32_t bits = key + (uint32_t)index;
    TG_SCRAMBLE(bits);
    return bits;
}

/* TG_SIGMOID stays within TG_PROBABILITY_MARGIN of 0 and 1, so that log(1 - p) keeps a slope. */
typedef enum { TG_IDENTITY, TG_RELU, TG_ELU, TG_GELU, TG_SIGMOID } tg_activation;
#define TG_PROBABILITY_MARGIN 0x1p-23F

typedef enum {
    TG_TRANSPOSE_A = 1,
    TG_TRANSPOSE_B = 2,
    TG_ACCUMULATE = 4,
    TG_THEN_GELU = 8 /* only for integer_product, without TG_TRANSPOSE_A */
} tg_product_flag;

/* The right operand of an integer product is scaled so that each value, and each sum of values 2 k
 * and 2 k + 1, lies within this many steps of zero. AVX2 adds those two products in 16 bits. */
enum { TG_MOST_STEPS = 127 };

/* out = gain * normalised + bias, where normalised standardises each row of
 * residual + dropout(x). */
typedef struct {
    const float *gain, *bias; /* [cols]; the bias is optional */
    float epsilon;
    tg_dropout dropout;
    tg_matrix normalised;  /* kept for the backward pass, if present */
    float *inverse_spread; /* [rows]: 1 / sqrt(variance + epsilon), kept with it */
    bool uncentred;        /* RMS norm: the mean is taken to be 0. It has no backward pass */
} tg_norm;

/* The rows of tg_attention.biases. */
enum {
    TG_CONTENT_BIAS,
    TG_POSITION_BIAS,
    TG_SEGMENT_BIAS,
    TG_SAME_SEGMENT,
    TG_OTHER_SEGMENT,
    TG_BIAS_ROWS
};

/* Self-attention inside each packed sequence. Per head, with d its width,
 *   score(i, j) = q_i . k_j / sqrt(d) + offsets(j - i)
 * or, given `positions`, XLNet's
 *   ((q_i + content) . k_j + (q_i + position) . r(i - j) + (q_i + segment) . s(i, j)) / sqrt(d),
 * where a sequence's last token is a segment of its own. Dropout numbers the probability of
 * (row, head, j) as (row * heads + head) * longest + j. */
typedef struct {
    size_t sequences, longest, heads;
    size_t tokens;       /* start[sequences]; later rows are filler and come out zero */
    const size_t *start; /* [sequences + 1] */
    tg_matrix qkv;       /* [rows, 3 * width] */
    tg_matrix positions; /* [2 * reach, width], reach >= longest: r(t) is row reach - 1 - t */
    const float *biases; /* [TG_BIAS_ROWS, width] */
    tg_matrix offsets;   /* optional: f32 [heads, 2 * reach], with offsets(t) in column reach + t */
    tg_dropout dropout;
} tg_attention;

/* offsets(j - query) of one head, for j from 0. */
#define TG_OFFSETS(in, head, query) \
    ((const float *)(in).offsets.data + (2 * (head) + 1) * ((in).offsets.cols / 2) - (query))

/* The rows of keys and values that one query reads, at least one, and its own place among them. */
typedef struct {
    uint32_t first, count, position;
} tg_key_range;

/* Each query attends to a range of its own: its sentence, what has been decoded so far, or the
 * source. Per head h, with no scaling, and for j < count,
 *   score(j) = q . keys[first + j] + biases[reach + clamp(j - position, -reach, reach)][h]
 *   out = sum over j of softmax(score)(j) values[first + j]. */
typedef struct {
    size_t heads, longest;      /* longest: the largest count */
    const tg_key_range *ranges; /* [queries.rows] */
    tg_matrix queries;          /* [rows, width], with the heads side by side */
    tg_matrix keys, values;     /* [any, width], of one type */
    tg_matrix biases;           /* optional: f32 [2 * reach + 1, heads] */
} tg_cached_attention;

/* One parameter's optimiser state. */
typedef struct {
    tg_matrix master; /* f32 */
    tg_matrix gradient;
    tg_matrix first, second; /* moments */
    tg_matrix rounded;       /* optional: receives the new weights in its own type */
    const int32_t *rows;     /* optional: use only these rows, and zero their gradient after */
    size_t row_count;
} tg_adam_state;

/* g = gradient_scale * gradient + l2 * w;  m and v follow g and g^2;
 * w = shrink * w - step * m / (sqrt(v * second_scale) + epsilon). */
typedef struct {
    float gradient_scale, l2, beta1, beta2, shrink, step, second_scale, epsilon;
} tg_adam_step;

/* Rows of probabilities. `independent`: each cell is a yes/no question of its own. */
typedef struct {
    float *total; /* gains weight * the sum over rows */
    float weight;
    bool independent;
} tg_loss;

typedef struct tg_device tg_device;

typedef struct {
    /* Zeroed memory, or NULL. Pages that are never touched should cost nothing. */
    void *(*allocate)(tg_device *, size_t bytes);
    void (*release)(tg_device *, void *memory, size_t bytes);
    /* Kernels run in order, but perhaps later than they are called. Upload has finished with `host`
     * when it returns; download waits for every earlier kernel, so a step should need only one. */
    void (*upload)(tg_device *, void *memory, const void *host, size_t bytes);
    void (*download)(tg_device *, void *host, const void *memory, size_t bytes);
    void (*zero)(tg_device *, void *memory, size_t bytes);
    void (*close)(tg_device *);

    /* out (+)= a b + bias. `a` and `b` share a type; `bias` is optional. */
    void (*product)(tg_device *, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                    unsigned flags);
    /* NULL where it would be no faster: the same product, of operands rounded to 8 bits. Each row
     * of `a` and each column of `b` has its own scale, and their types may differ. With
     * TG_TRANSPOSE_B alone, a's columns may first be multiplied by `balance` and b's divided by it,
     * and a `b` of type TG_I8 is weights, already divided, that pack_weights has laid out. */
    void (*integer_product)(tg_device *, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                            unsigned flags, const float *balance);
    /* Needed only with integer_product. Row r of the weights is scales[r] times that of `bytes`;
     * both are host memory, like `balance`. */
    size_t (*packed_size)(size_t rows, size_t cols);
    void (*pack_weights)(tg_device *, void *packed, tg_matrix bytes, const float *scales);
    /* `b` may also be TG_I8. */
    void (*sparse_product)(tg_device *, tg_matrix out, tg_sparse a, tg_matrix b, bool accumulate);
    /* sums[c] += the sum of column c. */
    void (*add_column_sums)(tg_device *, float *sums, tg_matrix x);
    /* out = a x + b y, with `y` optional. `out` may be either input. */
    void (*blend)(tg_device *, tg_matrix out, float a, tg_matrix x, float b, tg_matrix y);

    /* out = dropout(f(x)). A backward pass that takes `gradient` turns it from the output's into
     * the input's, in place. */
    void (*activate)(tg_device *, tg_matrix out, tg_matrix x, tg_activation, tg_dropout);
    void (*activate_backward)(tg_device *, tg_matrix gradient, tg_matrix x, tg_activation,
                              tg_dropout);
    void (*softmax)(tg_device *, tg_matrix out, tg_matrix x);
    void (*softmax_backward)(tg_device *, tg_matrix gradient, tg_matrix out);
    void (*norm)(tg_device *, tg_matrix out, tg_matrix x, tg_matrix residual, const tg_norm *);
    /* `gradient` becomes the residual's; d_gain and d_bias accumulate. */
    void (*norm_backward)(tg_device *, tg_matrix gradient, tg_matrix d_x, float *d_gain,
                          float *d_bias, const tg_norm *);
    void (*attend)(tg_device *, tg_matrix out, const tg_attention *);
    /* d_biases accumulates. */
    void (*attend_backward)(tg_device *, tg_matrix d_qkv, tg_matrix d_positions, float *d_biases,
                            tg_matrix d_out, const tg_attention *);

    /* out = y x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2 */
    void (*gate)(tg_device *, tg_matrix out, tg_matrix x, tg_matrix y);
    void (*attend_cached)(tg_device *, tg_matrix out, const tg_cached_attention *);
    /* chosen[r] is the first column at which the running sum of softmax(row r / temperature)
     * exceeds draws[r], which is in [0, 1). At temperature 0, or if rounding leaves no such column,
     * it is the first largest. It is -1 if the row is not all finite. */
    void (*sample)(tg_device *, int32_t *chosen, tg_matrix logits, float temperature,
                   const float *draws);

    /* The losses work in f32 and give their own gradients. -sum target log p: */
    void (*cross_entropy)(tg_device *, tg_loss, tg_matrix d_p, tg_matrix p, tg_matrix target);
    /* (KL(p || m) + KL(q || m)) / 2, with m = (p + q) / 2: */
    void (*jensen_shannon)(tg_device *, tg_loss, tg_matrix d_p, tg_matrix d_q, tg_matrix p,
                           tg_matrix q);

    void (*add_gradient_squares)(tg_device *, float *total, const tg_adam_state *);
    void (*adam)(tg_device *, const tg_adam_state *, const tg_adam_step *);
} tg_kernels;

/* One stream of work, used by one thread at a time. Devices of a kind can read each other's memory.
 */
struct tg_device {
    tg_kernels kernels;
    const char *name;
    tg_dtype compute;  /* the type of activations and of the weights in products */
    bool host_visible; /* kernels can read host memory, so a mapped model needs no copy */
    int threads;       /* may be changed between kernels */
    tg_error error;    /* the first failure */
};

static inline bool tg_device_ok(const tg_device *device) {
    return device->error.status == TG_OK;
}

#define tg_device_fail(device, ...) \
    (tg_device_ok(device) ? tg_describe_error(&(device)->error, __VA_ARGS__) : (void)0)

/* Reports and clears the device's failure, if it has one. */
TG_MUST_USE static inline tg_status tg_device_check(tg_device *device, tg_error *error) {
    tg_status status = device->error.status;
    if (status != TG_OK && error)
        *error = device->error;
    device->error.status = TG_OK;
    return status;
}

static inline void tg_device_close(tg_device *device) {
    if (device)
        device->kernels.close(device);
}
