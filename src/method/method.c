#include "method/method.h"

#include "base/memory.h"

const tg_method *tg_find_method(const char *name) {
    static const tg_method *const lists[] = {tg_linear_methods, tg_neural_methods, tg_gtpm_methods,
                                             tg_best_methods};
    for (size_t i = 0; i < TG_COUNT(lists); i++)
        for (const tg_method *method = lists[i]; method->name; method++)
            if (tg_is(method->name, name))
                return method;
    return NULL;
}

tg_status tg_choose_method(tg_options *options, const tg_method **out, tg_error *error) {
    const tg_method *method = tg_find_method(options->method);
    bool paper = tg_is(options->preset, "paper");
    if (!method)
        return tg_fail(error, TG_ERROR_UNSUPPORTED, "this build has no method '%s'",
                       options->method);
    if (paper && !method->paper)
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "preset=paper is for xlgnet and bertgcn; leave it out with %s",
                       method->name);
    tg_options_preset(options, method->preset);
    if (paper)
        tg_options_preset(options, method->paper);
    *out = method;
    return TG_OK;
}

tg_status tg_check_device(const tg_method *method, const char *device, tg_error *error) {
    if (method->family->any_device || tg_is(device, "cpu"))
        return TG_OK;
    return tg_fail(error, TG_ERROR_ARGUMENT,
                   "the method '%s' runs only on the CPU; leave out --device %s", method->name,
                   device);
}

void tg_task_free(tg_task *task) {
    free((void *)task->texts);
    free((void *)task->paraphrases);
    tg_lists_free(&task->labels);
}

void tg_held_out_free(tg_held_out *held_out) {
    free(held_out->index);
    free(held_out->scores.logits);
    free(held_out->scores.known);
}

tg_status tg_fit_method(const tg_task *task, const char *method, tg_options *options,
                        tg_archive *archive, tg_held_out *held_out, tg_error *error) {
    const tg_method *chosen;
    TG_CHECK(tg_options_set(options, "method", method, error));
    TG_CHECK(tg_choose_method(options, &chosen, error));
    tg_task own = *task;
    own.options = options;
    return chosen->family->fit(&own, archive, held_out, error);
}
