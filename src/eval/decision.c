#include "eval/decision.h"

#include "eval/probability.h"

tg_prediction tg_decide(tg_thresholds thresholds, const float *probabilities, size_t classes,
                        float largest, float known) {
    size_t label = tg_first_at_least(probabilities, classes, largest);
    tg_prediction prediction = {(int32_t)label, 1, largest, TG_ANSWERED};
    if (!(known > 0))
        prediction.abstention = TG_ABSTAIN_UNKNOWN;
    else if (largest < thresholds.answer)
        prediction.abstention = TG_ABSTAIN_UNSURE;
    else if (largest >= thresholds.label)
        for (size_t c = 0; c < classes; c++)
            prediction.label_count += c != label && probabilities[c] >= thresholds.label;
    return prediction;
}

void tg_top_classes(const float *probabilities, size_t classes, size_t count, int32_t *top) {
    for (size_t c = 0; c < classes && count; c++) {
        if (c >= count && !(probabilities[c] > probabilities[top[count - 1]]))
            continue;
        size_t place = c < count ? c : count - 1;
        for (; place && probabilities[c] > probabilities[top[place - 1]]; place--)
            top[place] = top[place - 1];
        top[place] = (int32_t)c;
    }
}

const char *tg_abstention_name(tg_abstention abstention) {
    static const char *const names[] = {NULL, "empty", "unknown", "unsure"};
    return (size_t)abstention < sizeof names / sizeof *names ? names[abstention] : NULL;
}
