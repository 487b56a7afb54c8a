#include "method/best/parts.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

#include "base/monitor.h"
#include "method/resume.h"

static const double closing_share = 0.02;

static void pass_note(void *context, const char *message) {
    tg_note(((tg_lineup *)context)->whole->monitor, "%s", message);
}

/* A part that is cancelled may still give a model, so the lineup has to hear of it here. */
static bool pass_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
    tg_lineup *lineup = context;
    bool going = tg_progress(lineup->whole->monitor, stage, done, total, NULL) == TG_OK;
    lineup->cancelled |= !going;
    if (lineup->headway.plan.epochs && (!going || omp_get_wtime() > lineup->next_checkpoint))
        tg_lineup_save(lineup); /* for its clock */
    return going;
}

static void carry(tg_carrier *carrier, tg_lineup *lineup) {
    const tg_task *task = &lineup->task;
    tg_carry(carrier, "headway", &lineup->headway, sizeof lineup->headway);
    for (size_t slot = 0; slot < TG_MOST_PARTS; slot++) {
        const tg_part *part = &lineup->parts[slot];
        char name[32];
        if (!lineup->headway.trained[slot])
            continue;
        snprintf(name, sizeof name, "logits%zu", slot);
        tg_carry(carrier, name, part->scores.logits,
                 task->valid_count * task->classes * sizeof(float));
        snprintf(name, sizeof name, "known%zu", slot);
        tg_carry(carrier, name, part->scores.known, task->valid_count * sizeof(float));
        snprintf(name, sizeof name, "part%zu.", slot);
        tg_carry_archive(carrier, name, part->archive);
    }
}

tg_status tg_lineup_open(tg_lineup *out, const tg_task *whole, tg_error *error) {
    out->whole = whole;
    out->monitor = (tg_monitor){pass_note, pass_progress, out};
    out->task = *whole;
    out->task.valid_given = whole->valid_count > 0;
    out->task.monitor = &out->monitor;
    for (tg_part *part = out->parts; part < out->parts + TG_MOST_PARTS; part++) {
        part->method = part == out->parts ? "fast" : "xlgnet";
        TG_CHECK(tg_archive_new("the new model", &part->archive, error));
        TG_CHECK(TG_NEW(part->scores.logits, out->task.valid_count * whole->classes, error));
        TG_CHECK(TG_NEW(part->scores.known, out->task.valid_count, error));
    }
    tg_carrier carrier;
    TG_CHECK(tg_resume_begin(whole, &carrier, error));
    if (carrier.archive)
        carry(&carrier, out);
    out->checkpoint = carrier.spared ? "" : whole->options->checkpoint;
    out->started = omp_get_wtime() - out->headway.elapsed;
    return tg_resume_end(&carrier, error);
}

void tg_lineup_close(tg_lineup *lineup) {
    for (tg_part *part = lineup->parts; part < lineup->parts + TG_MOST_PARTS; part++) {
        tg_archive_free(part->archive);
        free(part->scores.logits);
        free(part->scores.known);
    }
}

double tg_lineup_elapsed(const tg_lineup *lineup) {
    return omp_get_wtime() - lineup->started;
}

double tg_lineup_seconds_left(const tg_lineup *lineup) {
    double allowed = lineup->whole->options->time > 0 ? lineup->whole->options->time : INFINITY;
    return (1 - closing_share) * allowed - lineup->headway.reserved - tg_lineup_elapsed(lineup);
}

void tg_lineup_save(tg_lineup *lineup) {
    if (!*lineup->checkpoint)
        return;
    lineup->next_checkpoint = omp_get_wtime() + lineup->task.options->checkpoint_every;
    lineup->headway.elapsed = tg_lineup_elapsed(lineup);
    tg_carrier carrier = tg_save_point_begin();
    carry(&carrier, lineup);
    tg_save_point_end(lineup->whole, &carrier);
}

tg_status tg_lineup_fit(tg_lineup *lineup, tg_part_slot slot, const tg_task *task,
                        tg_options *options, tg_error *error) {
    tg_part *part = &lineup->parts[slot];
    tg_held_out held_out = {0};
    tg_status status = tg_fit_method(task, part->method, options, part->archive, &held_out, error);
    if (status == TG_OK && task->valid_count) {
        memcpy(part->scores.logits, held_out.scores.logits,
               task->valid_count * task->classes * sizeof(float));
        memcpy(part->scores.known, held_out.scores.known, task->valid_count * sizeof(float));
    }
    tg_held_out_free(&held_out);
    lineup->headway.trained[slot] = status == TG_OK;
    lineup->headway.seconds[slot] = tg_lineup_elapsed(lineup) - lineup->headway.began[slot];
    return status;
}
