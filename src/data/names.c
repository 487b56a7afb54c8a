#include "data/names.h"

enum { NAME_BYTES = 1024, USUAL_NAME_BYTES = 40, USUAL_NAME_SPACES = 2 };

static const char *const usual_names[] = {
    [TG_ROLE_TEXT] = "text texts sentence content body message review comment document tweet post "
                     "description abstract title subject headline summary question query utterance "
                     "input prompt article feedback narrative texte texto testo tekst текст 文本",
    [TG_ROLE_LABEL] = "label labels class classes category categories target intent topic topics "
                      "sentiment polarity emotion tag tags genre type y kategorie klasse catégorie "
                      "classe categoría categoria etiqueta метка 标签 类别",
    [TG_ROLE_ID] = "id idx index uid uuid guid key",
};

tg_status tg_header_add(tg_header *header, tg_text name, tg_error *error) {
    size_t number;
    TG_CHECK(tg_distinct_add(&header->spellings, name, 0, &number, error));
    TG_CHECK(TG_RESERVE(header->names, header->capacity, header->count + 1, error));
    name = tg_prefix(name, NAME_BYTES);
    char *copy = tg_arena_copy(&header->arena, name.data, name.size);
    if (!copy)
        return tg_out_of_memory(error);
    header->names[header->count++] = tg_squeeze(copy, name.size).data;
    return TG_OK;
}

void tg_header_free(tg_header *header) {
    free(header->names);
    tg_distinct_free(&header->spellings);
    tg_arena_free(&header->arena);
    *header = (tg_header){0};
}

tg_column_role tg_usual_role(tg_text name) {
    if (name.size > USUAL_NAME_BYTES)
        return TG_ROLE_UNKNOWN;
    for (tg_column_role role = TG_ROLE_TEXT; role <= TG_ROLE_ID; role++)
        if (tg_is_listed(name, usual_names[role], " "))
            return role;
    return TG_ROLE_UNKNOWN;
}

tg_column_role tg_suggested_role(tg_text name) {
    if (tg_starts_with(name, "label_")) /* label_text is a label spelled out */
        return TG_ROLE_LABEL;
    if (tg_starts_with(name, "Unnamed: ")) /* pandas' index, read back and saved again */
        return TG_ROLE_ID;
    const char *word = tg_end(name);
    while (word > name.data && !strchr(" _-.", word[-1]))
        word--;
    return tg_usual_role(tg_between(word, tg_end(name)));
}

bool tg_looks_like_name(tg_text cell) {
    return !cell.size ||
           (cell.size <= USUAL_NAME_BYTES && tg_count_byte(cell, ' ') <= USUAL_NAME_SPACES &&
            !strchr(".?!", cell.data[cell.size - 1]) && !tg_is_number(cell));
}
