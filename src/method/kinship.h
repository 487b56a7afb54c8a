/* Near copies among the training texts: duplicates, replies that quote, reworded stories. Holding
 * one out while training on another would flatter the model, and make it too sure of new texts. */
#pragma once

#include "tensor/csr.h"

/* `terms` is [texts, terms] and `holders` its transpose. eldest[texts]: the first text of each
 * text's group, which is most often itself. */
TG_MUST_USE tg_status tg_group_near_copies(const tg_csr *terms, const tg_csr *holders,
                                           size_t *eldest, tg_error *error);
