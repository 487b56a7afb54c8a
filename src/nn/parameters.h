/* A model's weights on a device: trainable, or frozen and shared between threads. */
#pragma once

#include "nn/rounding.h"
#include "nn/tape.h"

typedef enum {
    TG_DENSE,  /* used in products, in the device's compute type */
    TG_BULK,   /* the same, but large enough to gain from 8 bits and to bear them */
    TG_TABLE,  /* rows are looked up, and only those rows are updated */
    TG_VECTOR, /* biases and gains, in f32 */
    TG_STATE   /* read like a table, but written by the model instead of the optimiser */
} tg_role;

static inline bool tg_is_multiplied(tg_role role) {
    return role == TG_DENSE || role == TG_BULK;
}

/* How a group of parameters learns. */
typedef struct {
    float rate;
    float decay; /* AdamW's, for dense weights only */
    float l2;    /* added to the gradient, as in plain Adam */
} tg_group;

typedef struct {
    tg_role role;
    size_t rows, cols;
    float centre, spread; /* a new parameter is uniform in centre +- spread */
    const tg_group *group;
    bool transient; /* needed only in training, so never saved */
} tg_parameter_spec;

typedef struct tg_parameter {
    char name[64];
    tg_parameter_spec spec;
    tg_tensor tensor;
    tg_matrix master;        /* f32 weights, which may be tensor.value */
    tg_matrix first, second; /* Adam's moments */
    tg_touched touched;
    size_t steps;
    struct tg_parameter *next;
} tg_parameter;

typedef tg_stored tg_lookup(const void *source, const char *name);

/* Set the first six fields and zero the rest. */
typedef struct {
    tg_device *device;
    bool trainable;
    tg_lookup *lookup;
    const void *source; /* a frozen set may keep pointing into it */
    tg_random random;
    bool integer; /* multiply bulk weights in 8 bits where the device can, even if stored wider */

    tg_parameter *first, *last;
    tg_arena host;
    tg_pool memory;
    tg_tensor empty;
} tg_parameters;

/* Adds a parameter with its stored values. If there are none, a trainable set starts it at random
 * and a frozen set fails. Failures are recorded in the device, and give an empty tensor. */
tg_tensor *tg_declare(tg_parameters *set, tg_parameter_spec spec, const char *name_format, ...)
    TG_PRINTF(3);

/* Zeroed device memory that lives as long as the set. */
tg_matrix tg_parameters_hold(tg_parameters *set, size_t rows, size_t cols, tg_dtype type);
/* The same, holding host values converted to `type`. */
tg_matrix tg_parameters_copy(tg_parameters *set, tg_matrix host, tg_dtype type);

void tg_parameters_free(tg_parameters *set);
