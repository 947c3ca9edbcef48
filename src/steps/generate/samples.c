#include "steps/generate/samples.h"

#include "config/options.h"
#include "row/convert.h"

#include <inttypes.h>

enum {
    SEQUENCE,
    CODE,
    INTEGER,
    DECIMAL,
    DATE,
    TIMESTAMP,
    BOOLEAN,
    NAME,
    EMAIL,
    CITY,
    COUNTRY,
    TEXT,
    CHOICE,
    TEXT_SIZE = 64,
};

static const struct {
    const char *name;
    const char *suggested_by; /* a pattern for column names */
    const char *usual_range;
    DkKind bounds;
} kinds[] = {
    [SEQUENCE] = {"sequence", "^id$", NULL, DK_NULL},
    [CODE] = {"code", "(^|_)(code|sku)$", NULL, DK_NULL},
    [INTEGER] = {"integer", "(^|_)(id|count|quantity|qty|age|number)$", "1..100", DK_INTEGER},
    [DECIMAL] = {"decimal", "amount|price|cost|total|balance|limit|revenue", "0..1000", DK_DECIMAL},
    [DATE] = {"date", "date|born|_on$|(^|_)day$", "2020-01-01..2025-12-31", DK_DATE},
    [TIMESTAMP] = {"timestamp", "_at$|time", "2020-01-01..2025-12-31", DK_DATE},
    [BOOLEAN] = {"boolean", "^(is|has)_|active", NULL, DK_NULL},
    [NAME] = {"name", "name", NULL, DK_NULL},
    [EMAIL] = {"email", "mail", NULL, DK_NULL},
    [CITY] = {"city", "city|town", NULL, DK_NULL},
    [COUNTRY] = {"country", "country", NULL, DK_NULL},
    [TEXT] = {"text", "", NULL, DK_NULL},
};

static bool read_bound(const char *text, DkKind kind, int64_t *bound)
{
    g_auto(DkArena) arena = {0};
    DkValue value = dk_string(text);
    if (dk_convert(&(DkConverter){.type.kind = kind == DK_DECIMAL ? DK_FLOAT : kind}, &value,
                   &arena) ||
        value.kind == DK_NULL)
        return false;
    const int64_t most = INT64_C(1000000000000000);
    if (kind == DK_DECIMAL && !(ABS(value.real) < (double)most))
        return false;
    *bound = kind == DK_DECIMAL ? (int64_t)(value.real * 100 + (value.real < 0 ? -0.5 : 0.5))
                                : value.integer;
    return *bound > -most * 1000 && *bound < most * 1000;
}

static bool read_range(const char *range, DkSampleColumn *column, GError **error)
{
    DkKind kind = kinds[column->kind].bounds;
    if (!kind)
        return dk_usage(error, "%s takes no range", kinds[column->kind].name);
    g_auto(GStrv) bounds = g_strsplit(range, "..", -1);
    return (g_strv_length(bounds) == 2 && read_bound(bounds[0], kind, &column->lowest) &&
            read_bound(bounds[1], kind, &column->highest) && column->lowest <= column->highest) ||
           dk_usage(error, "\"%s\" is not a range such as %s", range,
                    kinds[column->kind].usual_range);
}

bool dk_sample_column_read(const char *text, DkSampleColumn *column, GError **error)
{
    const char *kind;
    *column = (DkSampleColumn){.name = dk_pair_split(text, &kind)};
    if (kind && strchr(kind, '|')) {
        column->kind = CHOICE;
        column->choices = g_strsplit(kind, "|", -1);
        column->highest = g_strv_length(column->choices) - 1;
        return true;
    }
    g_autofree char *name = dk_name_normalize(column->name);
    g_autofree char *word = kind ? g_strndup(kind, strcspn(kind, ":")) : NULL;
    while (column->kind < CHOICE &&
           !(word ? g_str_equal(word, kinds[column->kind].name)
                  : g_regex_match_simple(kinds[column->kind].suggested_by, name, 0, 0)))
        column->kind++;
    if (column->kind == CHOICE)
        return dk_usage(error,
                        "\"%s\" is not sequence, code, integer, decimal, date, timestamp, boolean, "
                        "name, email, city, country, text, or choices such as a|b",
                        word);
    const char *range =
        kind && strchr(kind, ':') ? strchr(kind, ':') + 1 : kinds[column->kind].usual_range;
    return !range || read_range(range, column, error);
}

void dk_sample_column_clear(DkSampleColumn *column)
{
    g_free(column->name);
    g_strfreev(column->choices);
}

bool dk_sample_column_is_key(const DkSampleColumn *column)
{
    return column->kind <= CODE;
}

G_GNUC_PRINTF(3, 4)
static DkValue print(DkArena *arena, DkKind kind, const char *format, ...)
{
    char *text = dk_arena_alloc(arena, TEXT_SIZE);
    va_list arguments;
    va_start(arguments, format);
    int length = g_vsnprintf(text, TEXT_SIZE, format, arguments);
    va_end(arguments);
    return dk_bytes(kind, text, (size_t)length);
}

#define PICK(list, draw) (list)[(draw) % G_N_ELEMENTS(list)]

static DkValue wording(int kind, int64_t row, uint64_t draw, DkArena *arena)
{
    static const char *const given[] = {"Ada",   "Bo",   "Chen", "Dana", "Emre", "Femi",
                                        "Greta", "Hiro", "Inés", "Jon",  "Kaia", "Luc",
                                        "Mira",  "Noor", "Omar", "Zoë"};
    static const char *const family[] = {"Alder", "Birch",   "Cedar",  "Elm",    "Fir",
                                         "Hazel", "Juniper", "Larch",  "Maple",  "Oak",
                                         "Pine",  "Rowan",   "Spruce", "Willow", "Yew"};
    static const char *const cities[] = {"Accra", "Berlin",    "Cairo", "Delhi",  "Kraków",
                                         "Leeds", "Lima",      "Lyon",  "Osaka",  "Oslo",
                                         "Perth", "São Paulo", "Seoul", "Toronto"};
    static const char *const countries[] = {"AU", "BR", "CA", "DE", "EG", "FR", "GB",
                                            "GH", "IN", "JP", "KR", "PE", "PL", "US"};
    static const char *const colours[] = {"amber", "azure", "coral", "ivory", "jade", "lilac",
                                          "ochre", "olive", "ruby",  "slate", "teal"};
    uint64_t other = draw >> 32;
    switch (kind) {
    case NAME:
        return print(arena, DK_TEXT, "%s %s", PICK(given, draw), PICK(family, other));
    case EMAIL:
        return print(arena, DK_TEXT, "%s.%" PRId64 "@example.com", PICK(colours, draw), row);
    case CITY:
        return dk_string(PICK(cities, draw));
    case COUNTRY:
        return dk_string(PICK(countries, draw));
    default:
        return print(arena, DK_TEXT, "%s %s", PICK(colours, draw), PICK(family, other));
    }
}

DkValue dk_sample_value(const DkSampleColumn *column, int64_t row, uint64_t draw, DkArena *arena)
{
    uint64_t span = (uint64_t)(column->highest - column->lowest) + 1;
    int64_t number = column->lowest + (int64_t)(draw % span);
    switch (column->kind) {
    case SEQUENCE:
        return dk_integer(row);
    case CODE:
        return print(arena, DK_TEXT, "C%06" PRId64, row);
    case INTEGER:
        return dk_integer(number);
    case DECIMAL:
        return print(arena, DK_DECIMAL, "%s%" PRId64 ".%02d", number < 0 ? "-" : "",
                     ABS(number) / 100, (int)(ABS(number) % 100));
    case DATE:
        return dk_whole(DK_DATE, number);
    case TIMESTAMP:
        return dk_whole(DK_TIMESTAMP, number * DK_DAY + (int64_t)(draw / span % 86400) * DK_SECOND);
    case BOOLEAN:
        return dk_whole(DK_BOOLEAN, (int64_t)(draw % 2));
    case CHOICE:
        return *column->choices[number] ? dk_string(column->choices[number]) : dk_null();
    default:
        return wording(column->kind, row, draw, arena);
    }
}
