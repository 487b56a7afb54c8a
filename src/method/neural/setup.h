/* From a task to a trainer that is ready for its first step. */
#pragma once

#include "method/neural/trainer.h"

/* Fetches the encoder, builds the graph, and writes the blueprint into `archive`. `trainer` starts
 * zeroed, and is closed even after a failure. */
TG_MUST_USE tg_status tg_trainer_open(tg_trainer *trainer, const tg_task *task, tg_archive *archive,
                                      tg_error *error);
void tg_trainer_close(tg_trainer *trainer);
