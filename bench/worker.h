/* For the programs that bench/speed drives: exit on failure, and their side of runners.Worker. */
#pragma once

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "textgraft.h"

static tg_error error;

static inline void check(tg_status status) {
    if (status == TG_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

/* Prints the seconds since `started`, waits to be asked for more, and starts the clock again.
 * False once the input has ended. */
static inline bool report_and_wait(double *started) {
    printf("%f\n", omp_get_wtime() - *started);
    fflush(stdout);
    bool asked = getchar() != EOF;
    *started = omp_get_wtime();
    return asked;
}
