/* The CUDA back end's handling of memory, and that the emulated GPU catches what it claims to. */
#include "support/check.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "kernel/cuda.h"
#include "support/devices.h"

enum { COUNT = 5 };

static int open_gpu(void **state) {
    return tg_cuda_open(TG_F32, 1, (tg_device **)state, &test_error) != TG_OK;
}

static int close_gpu(void **state) {
    tg_device_close(*state);
    return 0;
}

static tg_matrix new_row(tg_device *device, size_t count) {
    return (tg_matrix){device->kernels.allocate(device, count * sizeof(float)), 1, count, TG_F32};
}

static void copy_on_the_device(tg_device *device, tg_matrix row) {
    device->kernels.blend(device, row, 1, new_row(device, COUNT), 0, (tg_matrix){0});
}

static void read_from_the_host(tg_device *device, tg_matrix row) {
    (void)device;
    (void)*(volatile float *)row.data;
}

static void give_a_kernel_host_memory(tg_device *device, tg_matrix row) {
    float host[COUNT] = {0};
    device->kernels.blend(device, row, 1, (tg_matrix){host, 1, COUNT, TG_F32}, 0, (tg_matrix){0});
}

static void write_past_the_end(tg_device *device, tg_matrix row) {
    device->kernels.softmax(device, row, new_row(device, COUNT + 1));
}

/* The signal that ends a process that does this, or 0. */
static int outcome(tg_device *device, void (*act)(tg_device *, tg_matrix)) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, SIG_DFL);
        tg_matrix row = new_row(device, COUNT);
        free(host_copy(device, row).data);
        act(device, row);
        free(host_copy(device, row).data);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

static void misused_memory_ends_the_process(void **state) {
    assert_int_equal(outcome(*state, copy_on_the_device), 0);
    assert_int_equal(outcome(*state, read_from_the_host), SIGSEGV);
    assert_int_equal(outcome(*state, give_a_kernel_host_memory), SIGABRT);
    assert_int_equal(outcome(*state, write_past_the_end), SIGABRT);
}

/* Together they go twice round the pinned ring, and the host's buffer is reused at once. */
static void uploads_that_outrun_the_gpu_arrive_whole(void **state) {
    enum { PARTS = 7, PART = 1300001 };
    tg_device *device = *state;
    tg_matrix row = new_row(device, PARTS * PART);
    float *host = tg_allocate(PART, sizeof *host);
    for (size_t first = 0; first < row.cols; first += PART) {
        for (size_t i = 0; i < PART; i++)
            host[i] = (float)(first + i);
        device->kernels.upload(device, (float *)row.data + first, host, PART * sizeof *host);
    }
    free(host);
    host = host_copy(device, row).data;
    size_t wrong = 0;
    for (size_t i = 0; i < row.cols; i++)
        wrong += host[i] != (float)i;
    assert_int_equal(wrong, 0);
    free(host);
    device->kernels.release(device, row.data, tg_matrix_bytes(row));
}

static void a_device_outlives_running_out_of_memory(void **state) {
    tg_device *device = *state;
    assert_null(device->kernels.allocate(device, (size_t)1 << 60));
    assert_fails(tg_device_check(device, &test_error), TG_ERROR_MEMORY, "GPU is out of memory");
    tg_matrix row = new_row(device, COUNT), copy = host_copy(device, row);
    assert_memory_equal(copy.data, (float[COUNT]){0}, tg_matrix_bytes(row));
    free(copy.data);
    device->kernels.release(device, row.data, tg_matrix_bytes(row));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misused_memory_ends_the_process),
        cmocka_unit_test(uploads_that_outrun_the_gpu_arrive_whole),
        cmocka_unit_test(a_device_outlives_running_out_of_memory),
    };
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
