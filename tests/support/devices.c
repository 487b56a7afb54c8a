#include "support/devices.h"

#include "base/memory.h"
#include "support/check.h"

tg_matrix host_copy(tg_device *device, tg_matrix matrix) {
    tg_matrix copy = matrix;
    copy.data = tg_allocate(tg_matrix_bytes(matrix), 1);
    device->kernels.download(device, copy.data, matrix.data, tg_matrix_bytes(matrix));
    assert_ok(tg_device_check(device, &test_error));
    return copy;
}
