#include "base/threads.h"

#include <omp.h>

int tg_thread_count(int requested) {
    return requested > 0 ? requested : omp_get_max_threads();
}
