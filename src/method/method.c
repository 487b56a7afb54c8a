#include "method/method.h"

const tg_method *tg_find_method(const char *name) {
    static const tg_method *const lists[] = {tg_linear_methods, tg_neural_methods, NULL};
    for (const tg_method *const *list = lists; *list; list++)
        for (const tg_method *method = *list; method->name; method++)
            if (tg_is(method->name, name))
                return method;
    return NULL;
}
