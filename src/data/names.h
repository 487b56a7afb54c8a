/* Column names: those of one file, and what the usual ones mean. */
#pragma once

#include "base/memory.h"
#include "base/span.h"
#include "data/distinct.h"

/* Starts zeroed. */
typedef struct {
    const char **names; /* [count]: white space squeezed; empty where a column has no name */
    size_t count, capacity;
    tg_distinct spellings; /* as the file has them */
    tg_arena arena;
} tg_header;

TG_MUST_USE tg_status tg_header_add(tg_header *header, tg_text name, tg_error *error);
void tg_header_free(tg_header *header);

typedef enum { TG_ROLE_UNKNOWN, TG_ROLE_TEXT, TG_ROLE_LABEL, TG_ROLE_ID } tg_column_role;

/* What a column of exactly this name usually holds. */
tg_column_role tg_usual_role(tg_text name);
/* The same, also going by the last word: "review_text", "Ticket ID". */
tg_column_role tg_suggested_role(tg_text name);
/* Short, and not a sentence. */
bool tg_looks_like_name(tg_text cell);
