#include "data/paraphrases.h"

#include "data/lookup.h"

static const char USUAL_NAMES[] = "paraphrase_1,paraphrase_2";

bool tg_holds_paraphrases(const tg_header *header, const tg_choice *choice, size_t column) {
    for (size_t i = 0; i < choice->paraphrase_count; i++)
        if (choice->paraphrases[i] == column)
            return true;
    return tg_is_listed(tg_span(header->names[column]), USUAL_NAMES, ",");
}

static bool has_other_use(const tg_choice *choice, size_t column) {
    return column == choice->label || column == choice->id || tg_is_text_column(choice, column);
}

static tg_status require_column(tg_input *input, tg_profile *profile, const tg_choice *choice,
                                tg_text name, size_t *column, tg_error *error) {
    /* JSON's keys are only as complete as the sample. */
    if (input->format == TG_JSONL && !profile->complete &&
        !tg_columns_named(&input->header, name).count)
        TG_CHECK(tg_profile_input(profile, input, true, error));
    TG_CHECK(tg_find_column(input, name, "paraphrases", column, error));
    if (has_other_use(choice, *column) || input->format == TG_FASTTEXT)
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "paraphrases names '%.*s', which is the text, the label or the id",
                       TG_EXCERPT(name));
    return TG_OK;
}

tg_status tg_choose_paraphrases(tg_input *input, tg_profile *profile, tg_choice *choice,
                                tg_error *error) {
    const char *given = input->options->paraphrases;
    bool required = *given && !*input->preferred.text;
    tg_text rest = tg_span(*given ? given : USUAL_NAMES), name;
    if (tg_count_byte(rest, ',') >= TG_PARAPHRASES)
        return tg_fail(error, TG_ERROR_ARGUMENT, "paraphrases takes at most %d columns, not '%s'",
                       TG_PARAPHRASES, given);
    while (!tg_is(given, "none") && tg_take_piece(&rest, tg_span(","), &name)) {
        tg_column_list named = tg_columns_named(&input->header, tg_trim(name));
        size_t column = named.count ? named.first : TG_NONE;
        if (required)
            TG_CHECK(require_column(input, profile, choice, tg_trim(name), &column, error));
        if (column != TG_NONE && !has_other_use(choice, column))
            choice->paraphrases[choice->paraphrase_count++] = column;
    }
    return TG_OK;
}
