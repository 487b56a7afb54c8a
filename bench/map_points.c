/* map_points WIDTH < VECTORS > POINTS: the t-SNE map of raw floats, as raw floats. */
#include <stdio.h>

#include "base/memory.h"

int main(int argc, char **argv) {
    size_t width = argc == 2 ? strtoul(argv[1], NULL, 10) : 0, count = 0, capacity = 0;
    if (!width)
        return 2;
    tg_error error;
    tg_status status;
    float *vectors = NULL;
    tg_point *points = NULL;
    for (;; count++) {
        TG_TRY(TG_RESERVE(vectors, capacity, (count + 1) * width, &error));
        if (fread(vectors + count * width, sizeof *vectors, width, stdin) != width)
            break;
    }
    TG_TRY(TG_NEW(points, count, &error));
    TG_TRY(tg_map_vectors(vectors, count, width, NULL, NULL, points, &error));
    fwrite(points, sizeof *points, count, stdout);
done:
    if (status != TG_OK)
        fprintf(stderr, "%s\n", error.message);
    free(vectors);
    free(points);
    return status != TG_OK;
}
