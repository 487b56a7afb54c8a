#include "method/method.h"

#include "base/memory.h"

const tg_method *tg_find_method(const char *name) {
    static const tg_method *const lists[] = {tg_linear_methods, tg_neural_methods, tg_gtpm_methods};
    for (size_t i = 0; i < TG_COUNT(lists); i++)
        for (const tg_method *method = lists[i]; method->name; method++)
            if (tg_is(method->name, name))
                return method;
    return NULL;
}
