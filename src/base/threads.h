/* How many threads to use. */
#pragma once

/* `requested` if it is positive, else OMP_NUM_THREADS, else the CPUs that this process may use: its
 * affinity, within its container's quota. Pass the result to each parallel region's num_threads, so
 * that the host program's OpenMP settings stay as they are. */
int tg_thread_count(int requested);
