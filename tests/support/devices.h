/* For tests that run on any device, even one whose memory the host cannot read. */
#pragma once

#include "kernel/kernel.h"

/* A copy in host memory, whose data the caller frees. */
tg_matrix host_copy(tg_device *device, tg_matrix matrix);
