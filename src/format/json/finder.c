#include "format/json/finder.h"

enum {
    MOST_AROUND = 1000,
    LONGEST_AROUND = 64 * 1024,
};

char *dk_json_path_normalize(const char *path)
{
    GString *keys = g_string_new(path + (path[0] == '$' && strchr(".[", path[1])));
    g_string_replace(keys, "[*]", "", 0);
    g_string_replace(keys, "[]", "", 0);
    if (keys->len > 0 && keys->str[0] != '.')
        g_string_prepend_c(keys, '.');
    if (keys->len == 1)
        g_string_truncate(keys, 0);
    return g_string_free(keys, FALSE);
}

void dk_json_finder_start(DkJsonFinder *finder)
{
    if (!finder->path) {
        finder->path = g_string_new(NULL);
        finder->around = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    g_hash_table_remove_all(finder->around);
    g_string_truncate(finder->path, 0);
    g_clear_pointer(&finder->empty_list, g_free);
    finder->found = finder->has_id = false;
    finder->top_keys = 0;
    finder->row_count = finder->depth = 0;
    finder->row_depth = -1;
}

void dk_json_finder_clear(DkJsonFinder *finder)
{
    g_clear_pointer(&finder->around, g_hash_table_unref);
    if (finder->path)
        g_string_free(g_steal_pointer(&finder->path), TRUE);
    g_clear_pointer(&finder->target, g_free);
    g_clear_pointer(&finder->empty_list, g_free);
}

static bool is_usual_name(const char *path)
{
    static const char *const names[] = {".data",    ".items",    ".results", ".result",
                                        ".rows",    ".records",  ".value",   ".values",
                                        ".entries", ".features", ".hits",    NULL};
    return g_strv_contains(names, strrchr(path, '.'));
}

static bool take_in_row(DkJsonFinder *finder, DkJsonToken token, DkValue text, GError **error)
{
    if (token >= DK_JSON_OBJECT)
        finder->depth += token < DK_JSON_OBJECT_END ? 1 : -1;
    if (finder->depth == finder->row_depth)
        finder->row_depth = -1;
    return dk_json_rows_take(finder->rows, token, text, error);
}

static bool begin_row(DkJsonFinder *finder, DkJsonToken token, DkValue text, int64_t line,
                      GError **error)
{
    finder->row_depth = finder->depth;
    finder->row_count++;
    dk_json_rows_begin(finder->rows, line);
    return take_in_row(finder, token, text, error);
}

static bool enter(DkJsonFinder *finder, int role)
{
    finder->levels[++finder->depth] = (DkJsonLevel){role, finder->path->len};
    return true;
}

static bool leads_to_target(const DkJsonFinder *finder)
{
    const GString *path = finder->path;
    return finder->target && g_str_has_prefix(finder->target, path->str) &&
           finder->target[strlen(path->str)] == '.';
}

static bool take_around(DkJsonFinder *finder, DkJsonToken token, DkValue text, int64_t line,
                        GError **error)
{
    const char *path = finder->path->str;
    if (!finder->target && token == DK_JSON_LIST && finder->depth == 0)
        finder->target = g_strdup("");
    if (finder->target && g_str_equal(path, finder->target)) {
        finder->found = true;
        if (token == DK_JSON_LIST && !(finder->depth == 0 && finder->lists_are_rows))
            return enter(finder, DK_JSON_ROWS);
        if (token >= DK_JSON_OBJECT)
            return begin_row(finder, token, text, line, error);
        return token == DK_JSON_NULL ||
               dk_fail(error, "%s is one value, not an object or a list of rows",
                       *path ? path + 1 : "this");
    }
    if (token == DK_JSON_OBJECT)
        return enter(finder, DK_JSON_AROUND);
    if (token == DK_JSON_LIST && finder->is_guessing)
        return enter(finder, DK_JSON_MAYBE_ROWS);
    if (token == DK_JSON_LIST)
        return enter(finder, leads_to_target(finder) ? DK_JSON_AROUND : DK_JSON_ELSEWHERE);
    if (token != DK_JSON_NULL && text.length > 0 && text.length <= LONGEST_AROUND &&
        finder->path->len <= LONGEST_AROUND && g_hash_table_size(finder->around) < MOST_AROUND)
        g_hash_table_insert(finder->around, g_strdup(path), g_strndup(text.text, text.length));
    return true;
}

static bool settle_list(DkJsonFinder *finder, DkJsonLevel *level, DkJsonToken first, GError **error)
{
    const char *path = finder->path->str;
    level->role = first == DK_JSON_OBJECT ? DK_JSON_ROWS : DK_JSON_ELSEWHERE;
    if (first == DK_JSON_LIST_END && *path && (!finder->empty_list || is_usual_name(path))) {
        g_free(finder->empty_list);
        finder->empty_list = g_strdup(path);
    }
    if (first != DK_JSON_OBJECT)
        return true;
    if (finder->target)
        return dk_fail(error,
                       "both %s and %s are lists of objects; say which holds the rows with "
                       "--json-path, where $ is the whole document",
                       *finder->target ? finder->target + 1 : "$", *path ? path + 1 : "$");
    finder->target = g_strdup(path);
    finder->found = true;
    return true;
}

bool dk_json_finder_take(DkJsonFinder *finder, DkJsonToken token, DkValue text, int64_t line,
                         GError **error)
{
    if (finder->depth == DK_JSON_DEEPEST && (token == DK_JSON_OBJECT || token == DK_JSON_LIST))
        return dk_fail(error, "it is nested deeper than the limit of %d", DK_JSON_DEEPEST);
    if (dk_json_finder_is_in_row(finder))
        return take_in_row(finder, token, text, error);
    DkJsonLevel *level = &finder->levels[finder->depth];
    if (level->role == DK_JSON_MAYBE_ROWS && !settle_list(finder, level, token, error))
        return false;
    if (token >= DK_JSON_OBJECT_END) {
        g_string_truncate(finder->path, level->path_length);
        finder->depth--;
        return true;
    }
    if (level->role == DK_JSON_ROWS)
        return begin_row(finder, token, text, line, error);
    if (level->role == DK_JSON_ELSEWHERE)
        return token < DK_JSON_OBJECT || enter(finder, DK_JSON_ELSEWHERE);
    if (token != DK_JSON_KEY)
        return take_around(finder, token, text, line, error);
    finder->top_keys += finder->depth == 1;
    finder->has_id |= finder->depth == 1 && dk_value_is(&text, "id");
    g_string_append_c(g_string_truncate(finder->path, level->path_length), '.');
    g_string_append_len(finder->path, text.text, MIN(text.length, LONGEST_AROUND));
    return true;
}

bool dk_json_finder_conclude(DkJsonFinder *finder, bool *again, GError **error)
{
    const char *list = finder->target ? finder->target : finder->empty_list;
    *again = !list || (!finder->target && finder->has_id);
    if (*again)
        finder->target = g_strdup("");
    bool is_doubtful = !*again && finder->is_guessing && *list && !is_usual_name(list) &&
                       (finder->has_id || (!finder->target && finder->top_keys > 1));
    finder->is_guessing = false;
    if (is_doubtful)
        return dk_fail(error,
                       "the rows may be the list %s, or the whole document may be one; say which "
                       "with --json-path %s or --json-path '$'",
                       list + 1, list + 1);
    if (!finder->target)
        finder->target = g_strdup(list);
    else if (!finder->found && *finder->target)
        return dk_fail(error, "it has nothing at %s; check --json-path", finder->target + 1);
    return true;
}
