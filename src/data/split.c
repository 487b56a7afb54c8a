/* A stratified split. The copies of a text move together, as a group. Classes are served from the
 * rarest to the commonest, as in iterative stratification (Sechidis et al. 2011): a group belongs
 * to its rarest class, and counts towards the share of every class that it has. */
#include <math.h>

#include "base/random.h"
#include "data/copies.h"
#include "data/distinct.h"

typedef struct {
    size_t first;  /* its first labelled text; `next` chains the others */
    size_t texts;  /* labelled ones */
    size_t rarity; /* the size of its rarest class */
    int32_t rarest;
    uint64_t lot; /* its random place within that class */
} text_group;

typedef struct {
    const tg_dataset *dataset;
    text_group *groups;
    size_t group_count;
    size_t *next;       /* [texts] */
    size_t *class_held; /* [classes] */
    bool *held;         /* [texts] */
} splitter;

static void join_group(splitter *s, text_group *group, size_t text) {
    const tg_dataset *dataset = s->dataset;
    s->next[text] = group->texts++ ? group->first : TG_NONE;
    group->first = text;
    for (size_t j = 0; j < tg_list_size(&dataset->labels, text); j++) {
        int32_t label = tg_list(&dataset->labels, text)[j];
        if (!group->rarity || dataset->class_sizes[label] < group->rarity) {
            group->rarity = dataset->class_sizes[label];
            group->rarest = label;
        }
    }
}

static int compare_groups(const void *left, const void *right) {
    const text_group *a = left, *b = right;
    if (a->rarity != b->rarity)
        return a->rarity < b->rarity ? -1 : 1;
    if (a->rarest != b->rarest)
        return a->rarest - b->rarest;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

static tg_status form_groups(splitter *s, uint64_t seed, tg_error *error) {
    tg_status status;
    size_t *group_of;
    TG_TRY(tg_group_copies(s->dataset, &group_of, &s->group_count, error));
    TG_TRY(TG_NEW(s->groups, s->group_count, error));
    for (size_t i = 0; i < s->dataset->count; i++)
        if (tg_list_size(&s->dataset->labels, i))
            join_group(s, &s->groups[group_of[i]], i);
    tg_random random = tg_random_stream(seed, 0);
    for (size_t i = 0; i < s->group_count; i++)
        s->groups[i].lot = tg_random_next(&random);
    qsort(s->groups, s->group_count, sizeof *s->groups, compare_groups);
done:
    free(group_of);
    return status;
}

/* Moves a group to one side, and returns whether its classes all still have a text in training. */
static bool move_group(splitter *s, const text_group *group, bool held) {
    const tg_dataset *dataset = s->dataset;
    bool trainable = true;
    for (size_t text = group->first; text != TG_NONE; text = s->next[text]) {
        s->held[text] = held;
        for (size_t j = 0; j < tg_list_size(&dataset->labels, text); j++) {
            int32_t label = tg_list(&dataset->labels, text)[j];
            s->class_held[label] = held ? s->class_held[label] + 1 : s->class_held[label] - 1;
            trainable &= s->class_held[label] < dataset->class_sizes[label];
        }
    }
    return trainable;
}

static void hold_out(splitter *s, double share) {
    double quota = 0, carried = 0; /* what rounding owes passes on, so small classes add up */
    int32_t label = -1;
    for (size_t i = 0; i < s->group_count; i++) {
        const text_group *group = &s->groups[i];
        if (group->rarity < 2)
            continue;
        if (group->rarest != label) {
            if (label >= 0)
                carried = fmax(-0.5, fmin(1, quota - (double)s->class_held[label]));
            label = group->rarest;
            quota = share * (double)group->rarity + carried;
        }
        bool nearer = (double)s->class_held[label] + 0.5 * (double)group->texts <= quota;
        if (nearer && !move_group(s, group, true))
            move_group(s, group, false);
    }
}

static void list_parts(const splitter *s, tg_split *split) {
    const tg_dataset *dataset = s->dataset;
    for (size_t i = 0; i < dataset->count; i++)
        split->valid_count += s->held[i];
    split->train_count = dataset->labeled_count - split->valid_count;
    split->unlabeled_count = dataset->count - dataset->labeled_count;
    size_t train = 0, valid = split->train_count, unlabeled = dataset->labeled_count;
    for (size_t i = 0; i < dataset->count; i++) {
        size_t *part = !tg_list_size(&dataset->labels, i) ? &unlabeled
                       : s->held[i]                       ? &valid
                                                          : &train;
        split->order[(*part)++] = i;
    }
}

tg_status tg_dataset_split(const tg_dataset *dataset, double share, uint64_t seed, tg_split *split,
                           tg_error *error) {
    tg_status status;
    splitter s = {.dataset = dataset};
    TG_TRY(TG_NEW(s.held, dataset->count, error));
    if (share > 0) {
        TG_TRY(TG_NEW(s.next, dataset->count, error));
        TG_TRY(TG_NEW(s.class_held, dataset->classes, error));
        TG_TRY(form_groups(&s, seed, error));
        hold_out(&s, share);
    }
    *split = (tg_split){0};
    TG_TRY(TG_NEW(split->order, dataset->count, error));
    list_parts(&s, split);
done:
    free(s.groups);
    free(s.next);
    free(s.class_held);
    free(s.held);
    return status;
}
