/* A test that runs inside a new, empty folder, which is removed afterwards. */
#pragma once

#include "support/check.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int enter_scratch(void **state);
int leave_scratch(void **state);

/* Writes in place, with none of tg_file_write's care. */
void write_scratch(const char *path, const void *bytes, size_t size);
/* A copy of the file, for free(). */
char *read_scratch(const char *path, size_t *size);
