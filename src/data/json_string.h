/* JSON's strings, which are nearly all of a file of texts. Jansson reads them a byte at a time, and
 * more slowly than `fast` classifies them. */
#pragma once

#include "base/error.h"

/* Takes the string literal that opens `rest`, which is UTF-8. `content` points into the literal if
 * it has no escape, and else into `space`, which has room for rest->size bytes. False if there is
 * no well-formed literal there. */
bool tg_take_json_string(tg_text *rest, char *space, tg_text *content);
