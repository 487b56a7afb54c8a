/* cmocka, and the assertions that every unit test shares. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "textgraft.h"

/* Pass &test_error as the last argument of the call inside assert_ok or assert_fails. */
extern tg_error test_error;

#define assert_ok(call) check_status(call, TG_OK, "", __FILE__, __LINE__)
/* The call gives this status, with `phrase` in its message. */
#define assert_fails(call, status, phrase) check_status(call, status, phrase, __FILE__, __LINE__)
/* NaN is near nothing. */
#define assert_near(actual, expected, tolerance) \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)

void check_status(tg_status actual, tg_status expected, const char *phrase, const char *file,
                  int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);
