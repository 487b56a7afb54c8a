/* Unicode's four normal forms. */
#pragma once

#include "text/subword/work.h"

/* `form` is 0 for NFD, plus UTF8PROC_COMPAT for the K forms and UTF8PROC_COMPOSE for the C forms.
 */
TG_MUST_USE tg_status tg_normal_form(tg_text text, unsigned form, tg_buffer *out,
                                     tg_subword_work *work);
