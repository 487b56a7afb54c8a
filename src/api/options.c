#include "base/options.h"

bool tg_options_given(const tg_options *options, const char *name) {
    const tg_option_info *info;
    for (size_t i = 0; options && (info = tg_option_at(i)); i++)
        if (tg_is(info->name, name))
            return options->given[i];
    return false;
}
