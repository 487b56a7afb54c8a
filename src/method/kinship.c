#include "method/kinship.h"

#include <xxhash.h>

#include "base/memory.h"
#include "text/vocabulary.h"

/* Two texts are kin if they share FEWEST_SHARED rare terms, and these are at least one in
 * TERMS_PER_SHARED of either's terms. A group stays small enough for the folds to be even. */
enum { RARE_HOLDERS = 6, FEWEST_SHARED = 10, TERMS_PER_SHARED = 20, TEXTS_PER_GROUP_MEMBER = 100 };

typedef struct {
    const tg_csr *terms, *holders;
    size_t *eldest;
    size_t *sizes;    /* [texts]: of the group that a text heads, less 1 */
    uint32_t *shared; /* [texts]: rare terms shared with `counted_for` */
    size_t *counted_for;
} grouping;

static size_t find_eldest(size_t *eldest, size_t text) {
    while (eldest[text] != text) {
        eldest[text] = eldest[eldest[text]];
        text = eldest[text];
    }
    return text;
}

static void unite(grouping *groups, size_t a, size_t b) {
    a = find_eldest(groups->eldest, a);
    b = find_eldest(groups->eldest, b);
    size_t size = groups->sizes[a] + groups->sizes[b] + 1;
    if (a == b || size > groups->terms->rows / TEXTS_PER_GROUP_MEMBER)
        return;
    groups->eldest[TG_MAX(a, b)] = TG_MIN(a, b);
    groups->sizes[TG_MIN(a, b)] = size;
}

static void join_kin(grouping *groups, size_t text) {
    const tg_csr *terms = groups->terms;
    const tg_csr *holders = groups->holders;
    size_t enough = (terms->start[text + 1] - terms->start[text]) / TERMS_PER_SHARED;
    enough = TG_MAX(enough, (size_t)FEWEST_SHARED);
    for (size_t e = terms->start[text]; e < terms->start[text + 1]; e++) {
        const size_t *start = holders->start + terms->column[e];
        if (start[1] - start[0] > RARE_HOLDERS)
            continue;
        for (size_t at = start[0]; at < start[1]; at++) {
            size_t other = (size_t)holders->column[at];
            groups->shared[other] =
                groups->counted_for[other] == text ? groups->shared[other] + 1 : 1;
            groups->counted_for[other] = text;
            if (groups->shared[other] == enough)
                unite(groups, text, other);
        }
    }
}

/* Texts with the same terms are one group, however short they are and however many. */
static tg_status join_copies(const tg_csr *terms, size_t *eldest, tg_error *error) {
    tg_status status = TG_OK;
    tg_vocabulary seen = {0};
    size_t *first_copy;
    TG_CHECK(TG_NEW(first_copy, terms->rows, error));
    for (size_t text = 0; text < terms->rows; text++) {
        size_t known = seen.count, start = terms->start[text], end = terms->start[text + 1];
        XXH64_hash_t hash = XXH3_64bits(terms->column + start, (end - start) * sizeof(int32_t));
        int32_t id;
        TG_TRY(tg_vocabulary_add(&seen, (tg_text){(const char *)&hash, sizeof hash}, &id, error));
        if (seen.count > known)
            first_copy[id] = text;
        eldest[text] = first_copy[id];
    }
done:
    tg_vocabulary_free(&seen);
    free(first_copy);
    return status;
}

tg_status tg_group_near_copies(const tg_csr *terms, const tg_csr *holders, size_t *eldest,
                               tg_error *error) {
    size_t texts = terms->rows;
    tg_status status;
    grouping groups = {terms, holders, eldest};
    TG_TRY(TG_NEW(groups.sizes, texts, error));
    TG_TRY(TG_NEW(groups.shared, texts, error));
    TG_TRY(TG_NEW(groups.counted_for, texts, error));
    TG_TRY(join_copies(terms, eldest, error));
    for (size_t text = 0; text < texts; text++)
        join_kin(&groups, text);
    for (size_t text = 0; text < texts; text++)
        eldest[text] = eldest[eldest[text]];
done:
    free(groups.sizes);
    free(groups.shared);
    free(groups.counted_for);
    return status;
}
