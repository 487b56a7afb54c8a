/* What an audit and a distillation have in common: each trains several models. */
#pragma once

#include "base/options.h"

/* For a step whose progress matters, but whose notes would confuse. */
static inline tg_monitor tg_without_notes(const tg_monitor *monitor) {
    return monitor ? (tg_monitor){NULL, monitor->progress, monitor->context} : (tg_monitor){0};
}

/* The trainings would overwrite each other's checkpoint, and half of one is of no use. */
static inline tg_status tg_refuse_checkpoints(const tg_options *options, tg_error *error) {
    if (!*options->checkpoint && !options->resume && !options->keep_partial)
        return TG_OK;
    return tg_fail(error, TG_ERROR_ARGUMENT,
                   "the settings checkpoint, resume and keep_partial are for a single training; "
                   "leave them out");
}
