#include "data/copies.h"

#include "data/distinct.h"

tg_status tg_group_copies(const tg_dataset *dataset, size_t **group_of, size_t *groups,
                          tg_error *error) {
    tg_distinct texts = {0};
    tg_status status = TG_NEW(*group_of, dataset->count, error);
    for (size_t i = 0; i < dataset->count && status == TG_OK; i++)
        status = tg_distinct_add(&texts, dataset->texts[i], 0, &(*group_of)[i], error);
    *groups = texts.count;
    tg_distinct_free(&texts);
    return status;
}
