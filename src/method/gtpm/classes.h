/* The method `gtpm-class`: walks masked to class profiles. */
#pragma once

#include "method/method.h"

extern const tg_family tg_class_walk_family;

TG_MUST_USE tg_status tg_class_walk_fit(const tg_task *task, tg_archive *archive,
                                        tg_held_out *held_out, tg_error *error);
