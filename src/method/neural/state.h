/* All that training changes in a trainer, for a checkpoint. */
#pragma once

#include "method/neural/trainer.h"
#include "method/resume.h"

void tg_carry_trainer(tg_carrier *carrier, tg_trainer *trainer);
