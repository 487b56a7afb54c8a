#include "base/json.h"

#include <errno.h>

#include "base/memory.h"

tg_status tg_json_parse(tg_text text, size_t flags, json_t **out, json_error_t *fault,
                        tg_error *error) {
    errno = 0;
    *out = json_loadb(text.data, text.size, flags, fault);
    return !*out && errno == ENOMEM ? tg_out_of_memory(error) : TG_OK;
}
