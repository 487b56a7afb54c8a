#include "support/check.h"

#include <math.h>
#include <string.h>

tg_error test_error;

void check_status(tg_status actual, tg_status expected, const char *phrase, const char *file,
                  int line) {
    if (actual == expected && strstr(test_error.message, phrase))
        return;
    print_error("status %d (%s); expected %d (%s)\n", actual, test_error.message, expected, phrase);
    _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.9g is not within %g of %.9g\n", actual, tolerance, expected);
    _fail(file, line);
}
