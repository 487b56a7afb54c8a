#include "data/layout.h"

#include <stdio.h>

#include "data/lookup.h"
#include "data/paraphrases.h"

static const char *format_name(const tg_input *input) {
    static const char *const names[] = {
        [TG_TABLE] = "csv", [TG_JSONL] = "jsonl", [TG_FASTTEXT] = "fasttext", [TG_LINES] = "lines"};
    bool tabs = input->format == TG_TABLE && input->table.separator == '\t';
    return tabs ? "tsv" : names[input->format];
}

static bool reads_labels(const tg_input *input, const tg_choice *choice) {
    return input->use != TG_LABELS_IGNORED && choice->label != TG_NONE;
}

void tg_note_layout(const tg_input *input, const tg_choice *choice) {
    if (input->format == TG_LINES || input->format == TG_FASTTEXT)
        return; /* they leave nothing to choose */
    tg_column_list text = {0}, label = {0}, paraphrases = {0};
    for (size_t i = 0; i < choice->text_count; i++)
        tg_list_column(&text, &input->header, choice->text[i]);
    if (reads_labels(input, choice))
        label = tg_one_column(&input->header, choice->label);
    for (size_t i = 0; i < tg_paraphrases_read(input, choice); i++)
        tg_list_column(&paraphrases, &input->header, choice->paraphrases[i]);
    tg_note(input->monitor, "%s: %stext from column%s %s%s%s%s%s", input->source.name,
            input->named ? "" : "no header; ", text.count == 1 ? "" : "s", text.text,
            label.count ? ", labels from column " : "", label.text,
            paraphrases.count ? ", paraphrases from " : "", paraphrases.text);
}

/* The columns one a line, each by name or else by number. NULL if memory runs out. */
static const char *copy_names(const tg_header *header, const size_t *columns, size_t count,
                              tg_arena *arena) {
    tg_buffer lines = {0};
    tg_status status = TG_OK;
    for (size_t i = 0; i < count && status == TG_OK; i++) {
        const char *name = header->names[columns[i]];
        char number[24];
        snprintf(number, sizeof number, "%zu", columns[i] + 1);
        status = tg_append_item(&lines, tg_span(*name ? name : number), NULL);
    }
    const char *copy = status == TG_OK ? tg_arena_copy(arena, lines.data, lines.size) : NULL;
    free(lines.data);
    return copy && count ? copy + 1 : copy;
}

tg_status tg_copy_layout(const tg_input *input, const tg_choice *choice, tg_arena *arena,
                         tg_layout *layout, tg_error *error) {
    const tg_header *header = &input->header;
    size_t text_count = input->format == TG_LINES ? 0 : choice->text_count;
    *layout = (tg_layout){
        .name = tg_arena_copy(arena, input->source.name, strlen(input->source.name)),
        .format = format_name(input),
        .header = input->format == TG_TABLE && input->named,
        .columns = {copy_names(header, choice->text, text_count, arena),
                    copy_names(header, &choice->label, reads_labels(input, choice), arena)},
    };
    bool copied = layout->name && layout->columns.text && layout->columns.label;
    return copied ? TG_OK : tg_out_of_memory(error);
}
