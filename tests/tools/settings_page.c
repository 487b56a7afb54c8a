/* Prints docs/settings.md from the table of settings. */
#include <stdio.h>
#include <string.h>

#include "textgraft.h"

static void print_escaped(const char *text, const char *bar) {
    for (; *text; text++) {
        if (*text == '|')
            fputs(bar, stdout);
        else
            putchar(*text);
    }
}

static void print_setting(const tg_option_info *setting) {
    const char *tick = *setting->initial ? "`" : "";
    printf("| `%s` | %s%s%s | ", setting->name, tick, setting->initial, tick);
    if (setting->choices)
        print_escaped(setting->choices, ", ");
    else if (strcmp(setting->type, "integer") == 0 || strcmp(setting->type, "number") == 0)
        printf("%s, %.10g to %.10g", setting->type, setting->low, setting->high);
    else
        fputs(setting->type, stdout);
    fputs(" | ", stdout);
    print_escaped(setting->help, "\\|");
    puts(" |");
}

int main(void) {
    puts("# Settings\n\n"
         "Change a setting with `--set KEY=VALUE`, or with `tg_options_set` in C. A method may\n"
         "change the defaults below, but never a setting that you give. A flag is `true` or\n"
         "`false`. The group \"reading\" applies to every command, \"map\" to maps, and\n"
         "\"translate\" to `augment`. The others apply to training; `threads` and `device`, to\n"
         "prediction too.\n\n"
         "This page is generated: `build/tests/settings_page > docs/settings.md`.");
    const char *group = "";
    const tg_option_info *setting;
    for (size_t i = 0; (setting = tg_option_at(i)); i++) {
        if (strcmp(setting->group, group) != 0)
            printf("\n## %s\n\n| Setting | Default | Values | Meaning |\n|---|---|---|---|\n",
                   setting->group);
        group = setting->group;
        print_setting(setting);
    }
    return 0;
}
