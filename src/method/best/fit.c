/* `best`: train the parts, fuse them, and say what each gives. docs/best.md describes it. */
#include <jansson.h>
#include <stdio.h>

#include "base/monitor.h"
#include "method/best/ensemble.h"
#include "method/best/parts.h"
#include "method/findings.h"

typedef struct {
    tg_lineup lineup;
    tg_part_slot slots[TG_MOST_PARTS]; /* of the parts in the pool */
    tg_opinion_pool pool;
    tg_fusion fusion;
} fitting;

static tg_options fast_options(const tg_lineup *lineup) {
    tg_options options = *lineup->task.options;
    options.epochs = 0; /* those are the encoders' */
    return options;
}

/* If it stays alone, the fast part is fitted again with the validation texts; time is kept for it.
 */
static tg_status train_parts(tg_lineup *lineup, tg_error *error) {
    tg_headway *headway = &lineup->headway;
    tg_options options = fast_options(lineup);
    if (!headway->trained[TG_FAST_PART])
        TG_CHECK(tg_lineup_fit(lineup, TG_FAST_PART, &lineup->task, &options, error));
    headway->reserved = lineup->whole->valid_given ? 0 : 2 * headway->seconds[TG_FAST_PART];
    TG_CHECK(tg_train_encoders(lineup, error));
    headway->reserved = 0;
    return TG_OK;
}

static double accuracy_alone(const fitting *f, size_t index) {
    return tg_judge_validation(f->pool.task, f->pool.logits[index]).accuracy;
}

static void note_parts(const fitting *f) {
    const tg_task *task = f->pool.task;
    const tg_fusion *fusion = &f->fusion;
    tg_note(task->monitor, "fused: %.2f%% on %zu validation texts, from",
            100 * fusion->fused.accuracy, task->valid_count);
    for (size_t i = 0; i < f->pool.parts; i++) {
        const tg_part *part = &f->lineup.parts[f->slots[i]];
        char verdict[64] = "dropped, since it adds nothing";
        if (fusion->weights[i] > 0)
            snprintf(verdict, sizeof verdict, "weight %.2f; %+.2f points", fusion->weights[i],
                     100 * (fusion->fused.accuracy - fusion->without[i].accuracy));
        tg_note(task->monitor, "  %s (%.0f s): %.2f%% alone; %s",
                part->encoder ? part->encoder : part->method,
                f->lineup.headway.seconds[f->slots[i]], 100 * accuracy_alone(f, i), verdict);
    }
}

static json_t *describe_part(const fitting *f, size_t index) {
    const tg_part *part = &f->lineup.parts[f->slots[index]];
    json_t *entry = json_pack(part->encoder ? "{s:s, s:f, s:s}" : "{s:s, s:f}", "method",
                              part->method, "weight", (double)f->fusion.weights[index], "encoder",
                              part->encoder ? tg_without_path(part->encoder) : NULL);
    if (f->pool.task->valid_count &&
        json_object_update_new(entry,
                               json_pack("{s:f, s:f}", "accuracy_alone", accuracy_alone(f, index),
                                         "accuracy_without", f->fusion.without[index].accuracy))) {
        json_decref(entry);
        return NULL;
    }
    return entry;
}

static tg_status describe_parts(const fitting *f, tg_archive *archive, tg_error *error) {
    if (f->pool.task->valid_count)
        note_parts(f);
    json_t *list = json_array();
    for (size_t i = 0; i < f->pool.parts; i++)
        json_array_append_new(list, describe_part(f, i));
    tg_status status = json_array_size(list) == f->pool.parts
                           ? tg_record_finding(archive, "parts", list, error)
                           : tg_out_of_memory(error);
    json_decref(list);
    return status;
}

static tg_status store_fast_refitted(const tg_lineup *lineup, tg_archive *archive,
                                     tg_held_out *held_out, tg_error *error) {
    tg_options options = fast_options(lineup);
    options.time = options.time > 0 ? tg_lineup_seconds_left(lineup) : 0;
    tg_held_out_free(held_out);
    *held_out = (tg_held_out){0};
    tg_status status;
    tg_archive *fast;
    TG_CHECK(tg_archive_new("the new model", &fast, error));
    TG_TRY(tg_fit_method(lineup->whole, "fast", &options, fast, held_out, error));
    TG_TRY(tg_ensemble_add(archive, 0, "fast", fast, error));
    status = tg_ensemble_weigh(archive, &(float){1}, 1, error);
done:
    tg_archive_free(fast);
    return status;
}

static tg_status store_fused(fitting *f, tg_archive *archive, tg_held_out *held_out,
                             tg_error *error) {
    float weights[TG_MOST_PARTS];
    size_t kept = 0;
    const tg_part *last = f->lineup.parts;
    for (size_t i = 0; i < f->pool.parts; i++)
        if (f->fusion.weights[i] > 0) {
            last = &f->lineup.parts[f->slots[i]];
            TG_CHECK(tg_ensemble_add(archive, kept, last->method, last->archive, error));
            weights[kept++] = f->fusion.weights[i];
        }
    memcpy(held_out->scores.known, last->scores.known, held_out->count * sizeof(float));
    TG_CHECK(tg_inherit_findings(archive, last->archive, error));
    return tg_ensemble_weigh(archive, weights, kept, error);
}

static tg_status fuse(fitting *f, tg_archive *archive, tg_held_out *held_out, tg_error *error) {
    const tg_lineup *lineup = &f->lineup;
    const tg_task *task = &lineup->task;
    TG_CHECK(tg_held_out_new(task, task->train_count, task->valid_count, held_out, error));
    f->pool = (tg_opinion_pool){task, .sum = held_out->scores.logits};
    for (size_t slot = 0; slot < TG_MOST_PARTS; slot++)
        if (lineup->headway.trained[slot]) {
            f->slots[f->pool.parts] = slot;
            f->pool.logits[f->pool.parts++] = lineup->parts[slot].scores.logits;
        }
    f->fusion = tg_fuse(&f->pool);
    TG_CHECK(describe_parts(f, archive, error));
    for (size_t i = 1; i < f->pool.parts; i++)
        if (f->fusion.weights[i] > 0)
            return store_fused(f, archive, held_out, error);
    tg_note(task->monitor, "the model is the fast part alone");
    bool refits = !lineup->whole->valid_given && !lineup->cancelled &&
                  tg_lineup_seconds_left(lineup) > lineup->headway.seconds[TG_FAST_PART];
    return refits ? store_fast_refitted(lineup, archive, held_out, error)
                  : store_fused(f, archive, held_out, error);
}

tg_status tg_best_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                      tg_error *error) {
    fitting *f;
    TG_CHECK(TG_NEW(f, 1, error));
    tg_status status;
    TG_TRY(tg_lineup_open(&f->lineup, task, error));
    TG_TRY(train_parts(&f->lineup, error));
    status = fuse(f, archive, held_out, error);
done:
    tg_lineup_close(&f->lineup);
    free(f);
    return status;
}
