/* The flags: one table that is both parsed and printed as help. */
#pragma once

#include "command.h"

/* `words` start with the command's name. `call->options` must exist already. */
tg_status parse_arguments(const command *chosen, int count, char **words, invocation *call,
                          tg_error *error);
void print_help(const command *chosen);
