/* Seeded damage to each container. A reader may accept a file whose damage lies in the numbers, but
 * then every array must be readable: run this under the sanitizers too. */
#include "base/memory.h"
#include "store/pytorch.h"
#include "store/safetensors.h"
#include "support/scratch.h"

enum { TRIALS = 1500, CUT_STEP = 7 };

typedef tg_status opener(const char *path, tg_archive **out, tg_error *error);

static bool opens(opener *open_file, const char *bytes, size_t size) {
    tg_archive *archive;
    write_scratch("weights", bytes, size);
    tg_status status = open_file("weights", &archive, &test_error);
    if (status != TG_OK) {
        assert_fails(status, status == TG_ERROR_UNSUPPORTED ? status : TG_ERROR_FORMAT, "weights");
        return false;
    }
    const tg_array *array;
    for (size_t i = 0; (array = tg_archive_at(archive, i)); i++) {
        float *floats = tg_allocate(array->count, sizeof *floats);
        assert_non_null(floats);
        tg_array_to_floats(array, floats);
        free(floats);
    }
    tg_archive_free(archive);
    return true;
}

static void damage(opener *open_file, const char *path) {
    size_t size;
    char *bytes = read_scratch(path, &size);
    assert_true(opens(open_file, bytes, size));
    for (size_t cut = 0; cut < size; cut += CUT_STEP)
        assert_false(opens(open_file, bytes, cut));

    unsigned short seed[3] = {1, 2, 3};
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        char *victim = bytes + (size_t)(erand48(seed) * (double)size);
        char original = *victim;
        *victim = (char)nrand48(seed);
        refused += !opens(open_file, bytes, size);
        *victim = original;
    }
    assert_in_range(refused, TRIALS / 5, TRIALS);
    free(bytes);
}

static void safetensors(void **state) {
    (void)state;
    damage(tg_safetensors_open, FIXTURES "/checkpoints/model.safetensors");
}

static void legacy_container(void **state) {
    (void)state;
    damage(tg_pytorch_open, FIXTURES "/checkpoints/legacy.bin");
}

static void zip_container(void **state) {
    (void)state;
    damage(tg_pytorch_open, FIXTURES "/checkpoints/zip.bin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(safetensors),
        scratch_test(legacy_container),
        scratch_test(zip_container),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
