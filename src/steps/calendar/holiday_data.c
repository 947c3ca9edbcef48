/* data/holidays.txt has these lines, with tabs between the parts:
 *
 *   *GAP GAP ...                   the pool: numbers of days between one date and the next
 *   =CODE FIRST LAST LANGUAGE      starts a region, with its years
 *   ~DATES                         its weekend changes
 *   !DATES                         its working weekends
 *   DATES NAME [OWN-NAME]          a holiday; without a name, days that are none
 *
 * DATES is a day from 1970, followed by gaps and by START+COUNT runs of the pool's. A subdivision
 * has the holidays of its country, as its own lines amend them. */
#include "steps/calendar/holiday_data.h"

#include "base/resource.h"
#include "row/calendar.h"

#include <stdlib.h>

static const char *next_line(const char *line)
{
    return strchr(line, '\n') + 1;
}

static const char *next_region(const char *text)
{
    const char *found = strstr(text, "\n=");
    return found ? found + 2 : NULL;
}

static const char *find_region(const char *data, const char *code, size_t length)
{
    const char *entry = next_region(data);
    while (entry && (g_ascii_strncasecmp(entry, code, length) != 0 || entry[length] != '\t'))
        entry = next_region(entry);
    return entry;
}

/* Returns where the numbers end. */
static const char *read_dates(const char *text, const DkBuffer *pool, DkBuffer *days)
{
    int64_t day = 0;
    char *end;
    do {
        int64_t number = strtol(text, &end, 10);
        bool is_run = *end == '+';
        int64_t count = is_run ? strtol(end + 1, &end, 10) : 1;
        for (int64_t i = 0; i < count; i++) {
            day += is_run ? dk_buffer_items(pool, int32_t)[number + i] : number;
            *dk_buffer_push(days, int64_t) = day;
        }
        text = end;
    } while (*end == ' ');
    return end;
}

static void read_pool(const char *data, DkBuffer *pool)
{
    char *end = strstr(data, "\n*") + 1;
    while (*end != '\n')
        *dk_buffer_push(pool, int32_t) = (int32_t)strtol(end + 1, &end, 10);
}

static void read_holiday(DkRegion *region, const char *line, const DkBuffer *pool, bool own_names)
{
    g_auto(DkBuffer) days = {0};
    const char *name = read_dates(line, pool, &days);
    name += *name == '\t';
    size_t length = strcspn(name, "\t\n");
    if (own_names && name[length] == '\t') {
        name += length + 1;
        length = strcspn(name, "\n");
    }
    for (size_t i = 0; i < dk_buffer_count(&days, int64_t); i++) {
        int64_t day = dk_buffer_items(&days, int64_t)[i];
        if (length > 0 && day >= region->first && day <= region->last)
            g_hash_table_insert(region->names, GINT_TO_POINTER(day), g_strndup(name, length));
        else
            g_hash_table_remove(region->names, GINT_TO_POINTER(day));
    }
}

static void read_lines(DkRegion *region, const char *entry, const DkBuffer *pool, bool own_names)
{
    region->weekend_changes.length = region->working_days.length = 0;
    for (const char *line = next_line(entry); *line && *line != '='; line = next_line(line)) {
        if (*line == '~')
            read_dates(line + 1, pool, &region->weekend_changes);
        else if (*line == '!')
            read_dates(line + 1, pool, &region->working_days);
        else
            read_holiday(region, line, pool, own_names);
    }
}

static bool refuse_code(const char *code, const char *country, GError **error)
{
    if (!country) {
        return dk_usage(error,
                        "there are no holidays for \"%s\"; give an ISO 3166 code such as US, "
                        "GB-ENG or DE-BY, or a file such as ./%s",
                        code, code);
    }
    int length = (int)strcspn(country, "\t");
    g_autoptr(GString) known = g_string_new_len(country, length);
    for (const char *entry = next_region(country);
         entry && strncmp(entry, country, (size_t)length) == 0 && entry[length] == '-';
         entry = next_region(entry))
        g_string_append_printf(known, ", %.*s", (int)strcspn(entry, "\t"), entry);
    return dk_usage(error, "there are no holidays for \"%s\"; that country has %s", code,
                    known->str);
}

bool dk_region_is_code(const char *text)
{
    return !strpbrk(text, "./\\");
}

bool dk_region_read(DkRegion *region, const char *code, const char *language, GError **error)
{
    const char *data = dk_resource("data/holidays.txt");
    const char *country = find_region(data, code, strcspn(code, "-_"));
    const char *entry = find_region(data, code, strlen(code));
    if (!entry)
        return refuse_code(code, country, error);
    char *end;
    int first_year = (int)strtol(strchr(entry, '\t'), &end, 10);
    int last_year = (int)strtol(end, &end, 10);
    region->first = dk_civil_to_days((DkCivil){first_year, 1, 1});
    region->last = dk_civil_to_days((DkCivil){last_year, 12, 31});
    region->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    /* Bokmål is the Norwegian that the data has. */
    g_autofree char *ending =
        g_strdup_printf("\t%s\n", g_str_equal(language, "nb") ? "no" : language);
    g_auto(DkBuffer) pool = {0};
    read_pool(data, &pool);
    if (country != entry)
        read_lines(region, country, &pool, g_str_has_prefix(end, ending));
    read_lines(region, entry, &pool, g_str_has_prefix(end, ending));
    return true;
}

void dk_region_clear(DkRegion *region)
{
    g_clear_pointer(&region->names, g_hash_table_unref);
    dk_buffer_clear(&region->weekend_changes);
    dk_buffer_clear(&region->working_days);
}
