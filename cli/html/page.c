#include "page.h"

#include <stdlib.h>

#include "../map/sample.h"
#include "../report.h"
#include "embedded.h"

/* Copies the template up to a slot such as {{map}}, and returns what follows the slot. */
static const char *put_up_to(buffer *page, const char *template, const char *slot) {
    const char *found = strstr(template, slot);
    put_bytes(page, template, (size_t)(found - template));
    return found + strlen(slot);
}

/* Only a '<' could end the script element that holds it, and JSON has those only in strings. */
static void put_data(buffer *page, const invocation *call, const tg_model *model,
                     const tg_dataset *data, json_t *report) {
    /* clang-format off */
    json_t *all = allocated(json_pack("{s:o?, s:o?, s:o, s:O}",
        "model_file", file_name_of(call->operands[0]),
        "data_file", file_name_of(tg_dataset_layout(data)->name),
        "model", description_of(model),
        "scores", report));
    /* clang-format on */
    buffer json = {0};
    put_json(&json, all, 0);
    for (size_t i = 0; i < json.size; i++) {
        if (json.data[i] == '<')
            put_string(page, "\\u003c");
        else
            put_char(page, json.data[i]);
    }
    free(json.data);
    json_decref(all);
}

static tg_status put_texts_map(buffer *page, const invocation *call, const tg_model *model,
                               const tg_dataset *data, tg_error *error) {
    map_sample sample = map_sample_new(call, data, tg_model_embedder(model));
    tg_status status = map_sample_embed(&sample, error);
    if (status == TG_OK)
        status = map_sample_draw(&sample, model, page, error);
    map_sample_free(&sample);
    return status;
}

tg_status write_page(const invocation *call, const tg_model *model, const tg_dataset *data,
                     json_t *report, output *out, tg_error *error) {
    buffer page = {0};
    const char *rest = put_up_to(&page, html_page_html, "{{style}}");
    put_format(&page, "%s%s", theme_css, html_page_css);
    rest = put_up_to(&page, rest, "{{map}}");
    tg_status status = put_texts_map(&page, call, model, data, error);
    rest = put_up_to(&page, rest, "{{data}}");
    put_data(&page, call, model, data, report);
    rest = put_up_to(&page, rest, "{{script}}");
    put_format(&page, "%s%s%s%s%s%s", dom_js, html_charts_js, html_matrix_js, html_map_js,
               html_page_js, rest);
    if (status == TG_OK)
        status = output_write(out, page.data, page.size, error);
    free(page.data);
    return status;
}
