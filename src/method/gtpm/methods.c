#include "method/gtpm/anonymous.h"
#include "method/gtpm/classes.h"

const tg_method tg_gtpm_methods[] = {
    {"gtpm", &tg_anonymous_walk_family, "batch_size=128 patience=8"},
    {"gtpm-class", &tg_class_walk_family, "min_count=1 stop_words=false punctuation=true"},
    {0},
};
