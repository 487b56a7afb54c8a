/* Ctrl-C as a request to finish. A second one ends the process at once. */
#pragma once

#include "textgraft.h"

/* Catches the signal. The result reports as `monitor` does, which may be NULL, and cancels after
 * it. */
const tg_monitor *cancel_on_interrupt(const tg_monitor *monitor);
bool interrupted(void);
/* If there was one, dies of it, so that a calling script stops too. */
void pass_on_interrupt(void);
