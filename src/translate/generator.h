/* A translator, loaded on a device with all that it needs to turn text into text. */
#pragma once

#include "model/translator.h"
#include "store/checkpoint.h"
#include "text/subword/detokenizer.h"
#include "text/subword/tokenizer.h"

/* The tokens, of all the translations under way, that the cache has room for. */
enum { TG_CACHE_ROWS = 16384 };

/* Used by one thread at a time. */
typedef struct {
    tg_checkpoint checkpoint;
    tg_tokenizer *tokenizer;
    tg_detokenizer detokenizer;
    tg_parameters weights;
    tg_translator translator;
    tg_tape tape;
} tg_generator;

/* The name and the device must outlive it. `integer` allows products in 8 bits. */
TG_MUST_USE tg_status tg_generator_open(const char *folder_or_hub_id, tg_device *device,
                                        bool integer, const tg_monitor *monitor, tg_generator **out,
                                        tg_error *error);
void tg_generator_free(tg_generator *generator);

/* A hash of the tokenizer and the weights. */
uint64_t tg_generator_identity(const tg_generator *generator);
