#include "steps/preview/job_step.h"

#include "base/http.h"
#include "base/listing.h"
#include "base/text.h"
#include "steps/tool.h"

static void append_scalar(GString *yaml, const char *text)
{
    g_autoptr(GString) literal = g_string_new(text);
    g_string_replace(literal, "${", "$${", 0);
    if (g_regex_match_simple("^\\w[\\w./-]*\\z", text, G_REGEX_RAW, 0) &&
        g_ascii_strcasecmp(text, "null") != 0)
        g_string_append(yaml, text);
    else
        dk_text_append_json(yaml, literal->str, literal->len);
}

static void append_setting(GString *yaml, const char *name, const char *const *values, bool is_list)
{
    g_string_append_printf(yaml, "      %s: %s", name, is_list ? "[" : "");
    for (const char *const *value = values; *value; value++) {
        g_string_append(yaml, value > values ? ", " : "");
        append_scalar(yaml, *value);
    }
    g_string_append(yaml, is_list ? "]\n" : "\n");
}

static void append_one(GString *yaml, const char *name, const char *value)
{
    append_setting(yaml, name, (const char *const[]){value, NULL}, false);
}

/* Credentials and a URL's query stay out, as they do of every message. */
static void append_place(GString *yaml, const char *name, const char *place)
{
    g_autofree char *label = NULL;
    if (dk_url_is_remote(place))
        label = dk_http_label(place);
    else if (dk_url_is_connection(place))
        label = dk_url_label(place);
    else
        label =
            g_strndup(place, g_str_equal(name, "resource") ? strcspn(place, "?") : strlen(place));
    if (!g_str_equal(label, place))
        g_string_append(
            yaml,
            "      # Add what is left out here, or name a connection of the configuration:\n");
    append_one(yaml, name, label);
}

static void append_given(GString *yaml, const DkOptions *options, const DkOptionGroup *group)
{
    for (const DkOption *option = group->options; option->name; option++) {
        const char *const *values = dk_option_list(options, option->name);
        if (!values || g_str_equal(option->name, "date-format") ||
            g_str_equal(option->name, "decimal-mark"))
            continue;
        if (option->form == DK_OPTION_PLACE)
            append_place(yaml, option->name, *values);
        else if (option->form == DK_OPTION_FLAG)
            append_one(yaml, option->name, "true");
        else
            append_setting(yaml, option->name, values, option->form >= DK_OPTION_LIST);
    }
}

static const char *spelling_for(const DkField *field, const DkColumnFindings *column, bool of_dates)
{
    if (of_dates && dk_kind_is_time(column->open_kind) && !column->pattern)
        return "%d/%m/%Y";
    if (of_dates)
        return field->patterns ? NULL : column->pattern;
    return field->spelling.decimal_comma || dk_kind_is_number(column->open_kind) ? "," : NULL;
}

/* What today's values settle is written down, since tomorrow's may leave it open. */
static void append_spellings(GString *yaml, const DkFindings *findings, bool of_dates)
{
    const DkFeed *feed = findings->feed;
    const char *option = of_dates ? "date-format" : "decimal-mark";
    const char *const *given = dk_option_list(feed->options, option);
    g_autoptr(GString) items = g_string_new(NULL);
    for (; given && *given; given++) {
        append_scalar(g_string_append(items, "        - "), *given);
        g_string_append_c(items, '\n');
    }
    bool has_any = items->len > 0;
    for (size_t i = 0; i < feed->field_count; i++) {
        const DkColumnFindings *column = &findings->by_field[i];
        const char *spelling = spelling_for(&feed->fields[i], column, of_dates);
        if (!spelling || feed->fields[i].slot < 0 || (given && !column->open_kind))
            continue;
        g_autofree char *item = g_strconcat(feed->fields[i].name, "=", spelling, NULL);
        g_string_append(items, column->open_kind ? "        # - " : "        - ");
        append_scalar(items, item);
        g_string_append(items, column->open_kind ? "  # a guess: check it\n" : "\n");
        has_any |= !column->open_kind;
    }
    if (items->len > 0)
        g_string_append_printf(yaml, "      %s%s:\n%s", has_any ? "" : "# ", option, items->str);
}

/* From such as in/Customers_2026-03-31.csv. */
static char *table_name(const DkOptions *options, const DkSource *source)
{
    const char *name = dk_option_text(options, "source-table");
    g_autofree char *base = g_path_get_basename(source->name);
    name = name ? name + (strchr(name, '.') ? strcspn(name, ".") + 1 : 0) : base;
    g_autofree char *normal = dk_name_normalize(name);
    g_autoptr(GRegex) word = g_regex_new("^\\pL+(_\\pL+)*", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(word, normal, 0, &match) ? g_match_info_fetch(match, 0)
                                                  : g_strdup("source");
}

void dk_preview_append_step(GString *yaml, const DkFindings *findings)
{
    const DkFeed *feed = findings->feed;
    const DkOptions *options = feed->options;
    const char *key = NULL;
    for (size_t i = 0; !key && i < feed->field_count; i++)
        key = findings->by_field[i].keys ? feed->fields[i].name : NULL;
    g_autofree char *name = table_name(options, feed->source);
    g_autofree char *table =
        g_strconcat(key && !g_str_has_prefix(name, "dim_") ? "dim_" : "", name, NULL);
    g_string_append_printf(yaml, "steps:\n  - %s:\n", key ? "scd" : "load");
    append_given(yaml, options, &dk_source_options);
    append_one(yaml, "table", table);
    if (key) {
        g_string_append(
            yaml,
            "      # The first column whose values do not repeat; check that it is the key:\n");
        append_setting(yaml, "key", (const char *const[]){key, NULL}, true);
    } else {
        append_one(yaml, "mode",
                   dk_path_is_pattern(dk_option_text(options, "source")) ? "append" : "full");
    }
    append_given(yaml, options, &dk_reading_options);
    append_spellings(yaml, findings, true);
    append_spellings(yaml, findings, false);
}
