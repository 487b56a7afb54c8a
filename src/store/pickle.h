/* Reads the part of pickle protocol 2 that torch.save writes for a state dict. Nothing is executed:
 * where Python would import a name or call it, the result is a node that says so. */
#pragma once

#include "base/memory.h"

typedef enum {
    TG_PICKLE_NONE,
    TG_PICKLE_INTEGER,    /* `integer`; booleans too */
    TG_PICKLE_TEXT,       /* `text` */
    TG_PICKLE_GLOBAL,     /* `text` is "module.name" */
    TG_PICKLE_SEQUENCE,   /* `items`: a tuple or a list */
    TG_PICKLE_DICT,       /* `items`: key, value, key, value... An OrderedDict too. */
    TG_PICKLE_CALL,       /* the global `text` applied to `items` */
    TG_PICKLE_PERSISTENT, /* `items`: the id of an object that is stored outside the pickle */
} tg_pickle_kind;

/* Nodes may be shared and may form cycles, so walk them only to a fixed depth. */
typedef struct tg_pickle {
    tg_pickle_kind kind;
    int64_t integer;
    const char *text;
    struct tg_pickle **items;
    size_t count, capacity;
} tg_pickle;

typedef struct {
    const char *source;                 /* for messages */
    bool (*allows)(const char *global); /* any other global is refused */
    tg_arena arena;                     /* owns the nodes; the caller frees it */
} tg_pickle_reader;

/* Reads one pickle from the front of `bytes`, and moves `bytes` past it. */
TG_MUST_USE tg_status tg_pickle_read(tg_pickle_reader *reader, tg_text *bytes,
                                     const tg_pickle **out, tg_error *error);

/* items[index] if it is there and of this kind, else NULL. `node` may be NULL. */
const tg_pickle *tg_pickle_item(const tg_pickle *node, size_t index, tg_pickle_kind kind);
