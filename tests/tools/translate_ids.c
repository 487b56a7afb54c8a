/* translate_ids TRANSLATOR int8|bf16|f32 TEMPERATURE THREADS < REQUESTS.json
 *
 * The requests are a list of [prompt, limit]. Prints a JSON object: each one's `ids` and `texts`,
 * and the `seconds` that tokenizing and decoding took. */
#include <omp.h>
#include <stdio.h>

#include "kernel/cpu.h"
#include "translate/decode.h"

static tg_arena arena;

static tg_status add_result(const tg_generator *generator, const tg_request *request,
                            json_t *report, tg_error *error) {
    json_t *ids = json_array();
    for (size_t i = 0; i < request->length; i++)
        json_array_append_new(ids, json_integer(request->output[i]));
    json_array_append_new(json_object_get(report, "ids"), ids);
    tg_buffer text = {0};
    tg_status status =
        tg_detokenize(&generator->detokenizer, request->output, request->length, &text, error);
    json_array_append_new(json_object_get(report, "texts"),
                          json_stringn(text.size ? text.data : "", text.size));
    free(text.data);
    return status;
}

static tg_status translate(tg_generator *generator, const json_t *list, float temperature,
                           json_t *report, tg_error *error) {
    size_t count = json_array_size(list);
    tg_text *prompts;
    tg_request *requests, **queue;
    TG_CHECK(TG_ARENA_NEW(&arena, prompts, count, error));
    TG_CHECK(TG_ARENA_NEW(&arena, requests, count, error));
    TG_CHECK(TG_ARENA_NEW(&arena, queue, count, error));
    for (size_t i = 0; i < count; i++) {
        const json_t *prompt = json_array_get(json_array_get(list, i), 0);
        prompts[i] = (tg_text){json_string_value(prompt), json_string_length(prompt)};
    }
    tg_status status;
    tg_lists ids = {0};
    double started = omp_get_wtime();
    TG_TRY(
        tg_tokenizer_encode(generator->tokenizer, prompts, count, SIZE_MAX, 1, &ids, NULL, error));
    for (size_t i = 0; i < count; i++) {
        size_t limit = (size_t)json_integer_value(json_array_get(json_array_get(list, i), 1));
        requests[i] =
            (tg_request){tg_list(&ids, i), tg_list_size(&ids, i), limit, tg_random_stream(1, i)};
        queue[i] = &requests[i];
        TG_TRY(TG_ARENA_NEW(&arena, requests[i].output, limit, error));
    }
    TG_TRY(tg_decode(generator, queue, count, temperature, (tg_progress_range){0}, error));
    for (size_t i = 0; i < count; i++)
        TG_TRY(add_result(generator, &requests[i], report, error));
    json_object_set_new(report, "seconds", json_real(omp_get_wtime() - started));
done:
    tg_lists_free(&ids);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: translate_ids TRANSLATOR int8|bf16|f32 TEMPERATURE THREADS\n", stderr);
        return 2;
    }
    tg_error error;
    tg_status status;
    tg_device *device = NULL;
    tg_generator *generator = NULL;
    json_t *list = json_loadf(stdin, 0, NULL), *report = json_pack("{s[] s[]}", "ids", "texts");
    TG_TRY(tg_cpu_open(strcmp(argv[2], "f32") == 0 ? TG_ISA_AVX512 : TG_ISA_AVX512_BF16,
                       (int)strtol(argv[4], NULL, 10), &device, &error));
    TG_TRY(
        tg_generator_open(argv[1], device, strcmp(argv[2], "int8") == 0, NULL, &generator, &error));
    TG_TRY(translate(generator, list, strtof(argv[3], NULL), report, &error));
    json_dumpf(report, stdout, JSON_COMPACT);
done:
    if (status != TG_OK)
        fprintf(stderr, "%s\n", error.message);
    json_decref(list);
    json_decref(report);
    tg_generator_free(generator);
    tg_device_close(device);
    tg_arena_free(&arena);
    return status != TG_OK;
}
