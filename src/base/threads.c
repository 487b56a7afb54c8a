#include "base/threads.h"

#include <limits.h>
#include <omp.h>
#include <stdatomic.h>

#include "base/cgroup.h"
#include "base/memory.h"

int tg_thread_count(int requested) {
    static atomic_int quota; /* read once, since that takes longer than a prediction */
    if (requested > 0)
        return requested;
    if (!quota)
        quota = getenv("OMP_NUM_THREADS") ? INT_MAX : tg_cpu_quota(TG_OWN_CGROUPS);
    int available = omp_get_max_threads(), allowed = quota;
    return TG_MIN(available, allowed);
}
