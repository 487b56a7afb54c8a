/* Jansson's lexer does not check that its buffer could grow, and then runs past its end. So it is
 * never told of a failure: while it parses, its blocks go onto the document's list, and a failed
 * allocation jumps out of it. */
#include "parse.h"

#include <pthread.h>
#include <setjmp.h>
#include <stddef.h>

struct json_block {
    struct json_block *older;
    max_align_t bytes[];
};

static json_malloc_t usual_malloc;
static json_free_t usual_free;

static _Thread_local json_document *parsing; /* NULL whenever this thread is not */
static _Thread_local jmp_buf escape;

static void *take(size_t size) {
    if (!parsing)
        return usual_malloc(size);
    struct json_block *block = usual_malloc(sizeof *block + size);
    if (!block)
        longjmp(escape, 1);
    block->older = parsing->blocks;
    parsing->blocks = block;
    return block->bytes;
}

static void give_back(void *memory) {
    if (!parsing)
        usual_free(memory);
}

static void divert_allocations(void) {
    json_get_alloc_funcs(&usual_malloc, &usual_free);
    json_set_alloc_funcs(take, give_back);
}

bool parse_document(json_document *document, const char *text, size_t size, json_error_t *fault) {
    static pthread_once_t diverted = PTHREAD_ONCE_INIT;
    pthread_once(&diverted, divert_allocations);
    if (setjmp(escape)) {
        parsing = NULL;
        return false;
    }
    parsing = document;
    document->root = json_loadb(size ? text : "", size, JSON_ALLOW_NUL | JSON_DECODE_ANY, fault);
    parsing = NULL;
    return true;
}

void document_free(json_document *document) {
    while (document->blocks) {
        struct json_block *older = document->blocks->older;
        usual_free(document->blocks);
        document->blocks = older;
    }
}
