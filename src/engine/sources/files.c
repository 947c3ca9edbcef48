#include "engine/sources/files.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "config/values.h"

#define LONGEST_WAIT (10 * DK_SECOND)
#define USUAL_SETTLING (3 * DK_SECOND)

static char delimiter_named(const char *text)
{
    static const char *const names[][2] = {
        {"tab", "\t"}, {"\\t", "\t"}, {"comma", ","}, {"semicolon", ";"}, {"pipe", "|"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(text, names[i][0]) == 0)
            return names[i][1][0];
    }
    return (char)(text[1] || strchr("\"\r\n", *text) ? '\0' : *text);
}

bool dk_check_delimiter(const char *text, GError **error)
{
    return delimiter_named(text) ||
           dk_usage(error, "\"%s\" is not one ASCII character, or the word tab", text);
}

DkReading dk_reading_of(const DkStep *step, const DkOptions *options)
{
    const char *delimiter = dk_option_text(options, "delimiter");
    const char *max_size = dk_option_text(options, "max-size");
    return (DkReading){
        .csv = {.syntax = {(char)(delimiter ? delimiter_named(delimiter) : 0),
                           dk_option_given(options, "no-trim"),
                           dk_option_given(options, "keep-empty")},
                .encoding = dk_option_text(options, "encoding"),
                .nulls = dk_option_list(options, "null"),
                .columns = dk_option_list(options, "columns"),
                .header_line = dk_read_integer(dk_option_text(options, "header-line")),
                .keep_totals = dk_option_given(options, "keep-totals")},
        .format = dk_option_given(options, "format")
                      ? (DkFormat)(DK_FORMAT_CSV + dk_option_choice(options, "format"))
                      : DK_FORMAT_UNKNOWN,
        .member = dk_option_text(options, "member"),
        .sheet = dk_option_text(options, "sheet"),
        .range = dk_option_text(options, "range"),
        .json_path = dk_option_text(options, "json-path"),
        .keep_json = dk_option_list(options, "keep-json"),
        .max_size = max_size ? dk_read_size(max_size) : 0,
        .memory = dk_run_store_memory(step->run),
    };
}

DkUnion dk_union_of(const DkStep *step, const DkOptions *options, const char *name)
{
    return (DkUnion){.name = name,
                     .memory = dk_run_store_memory(step->run),
                     .allows_new_columns = dk_option_choice(options, "new-columns") > 0,
                     .allows_missing_columns = dk_option_is(options, "missing-columns", "keep"),
                     .composes = dk_option_given(options, "normalize"),
                     .file_column = dk_option_text(options, "file-column")};
}

static char *name_of(const char *path)
{
    return g_utf8_make_valid(g_str_equal(path, "-") ? "stdin" : path, -1);
}

static GArray *inputs_of(DkFile *file, const char *path, const DkReading *reading, GError **error)
{
    g_autofree char *name = name_of(path);
    return file ? dk_unpack(file, name, reading, error) : NULL;
}

GArray *dk_file_inputs(const char *path, const DkReading *reading, GError **error)
{
    return inputs_of(dk_file_open(path, error), path, reading, error);
}

bool dk_union_add_inputs(DkUnion *whole, const GArray *inputs, const DkReading *reading,
                         GError **error)
{
    for (guint i = 0; i < inputs->len; i++) {
        if (!dk_union_add(whole, dk_input_open(&g_array_index(inputs, DkInput, i), reading, error),
                          error))
            return false;
    }
    return true;
}

bool dk_union_add_files(DkUnion *whole, const GArray *files, const DkReading *reading,
                        GError **error)
{
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GArray) inputs =
            dk_file_inputs(g_array_index(files, DkFoundFile, i).path, reading, error);
        if (!inputs || !dk_union_add_inputs(whole, inputs, reading, error))
            return false;
    }
    return true;
}

static int compare_times(const void *one, const void *other)
{
    return dk_compare_int64(&((const DkFoundFile *)one)->facts.modified,
                            &((const DkFoundFile *)other)->facts.modified);
}

guint dk_files_superseded(const DkOptions *options, const GArray *files)
{
    if (files->len == 0 || !dk_option_is(options, "files", "latest"))
        return 0;
    /* Names such as 31-03-2026 do not sort by time. */
    const DkFoundFile *last = &g_array_index(files, DkFoundFile, files->len - 1);
    const DkFoundFile *newest = last;
    for (const DkFoundFile *file = (void *)files->data; file < last; file++)
        newest = compare_times(file, newest) > 0 ? file : newest;
    if ((newest->facts.modified - last->facts.modified) / 1000 > 60 * DK_SECOND)
        dk_log(DK_LOG_WARNING,
               "%s is the last by name, but %s is newer; --file-order time would take that",
               last->path, newest->path);
    return files->len - 1;
}

GArray *dk_files_list(const DkOptions *options, const char *path, GError **error)
{
    if (!dk_path_is_pattern(path)) {
        GArray *files = dk_found_files_new();
        DkFoundFile file;
        if (dk_platform_path_facts(path, &file.facts)) {
            file.path = g_strdup(path);
            g_array_append_val(files, file);
        }
        return files;
    }
    GArray *files = dk_files_find(path, error);
    if (files && dk_option_is(options, "file-order", "time"))
        g_array_sort(files, compare_times);
    return files;
}

bool dk_found_file_is_unchanged(const DkFoundFile *file)
{
    DkFileFacts now;
    return dk_platform_path_facts(file->path, &now) && now.size == file->facts.size &&
           now.modified == file->facts.modified;
}

/* `*settled` counts the files that come before the first which is still being written. */
static bool settle(const DkStep *step, const DkOptions *options, const GArray *files,
                   size_t *settled, GError **error)
{
    const char *given = dk_option_text(options, "settle");
    int64_t settling = given ? dk_read_duration(given) : USUAL_SETTLING;
    int64_t now = g_get_real_time();
    int64_t wait = 0;
    const DkFoundFile *list = (void *)files->data;
    if (step->run->mode == DK_RUN_CHECK)
        settling = 0;
    for (*settled = 0; *settled < files->len; ++*settled) {
        int64_t age = now - list[*settled].facts.modified / 1000;
        /* A time ahead of this clock says nothing, so such a file is watched. */
        int64_t needed = age < -LONGEST_WAIT ? MIN(settling, LONGEST_WAIT) : settling - MAX(age, 0);
        if (needed > LONGEST_WAIT)
            break;
        wait = MAX(wait, needed);
    }
    if (wait > DK_SECOND)
        dk_log(DK_LOG_NOTE,
               "%s: a file has only just changed; waiting %.0f s to see that it is complete "
               "(--settle)",
               step->name, (double)wait / DK_SECOND);
    if (!dk_pause(wait, error))
        return false;
    for (size_t i = 0; i < *settled; i++)
        *settled = dk_found_file_is_unchanged(&list[i]) ? *settled : i;
    return true;
}

bool dk_files_keep_settled(const DkStep *step, GArray *files, GError **error)
{
    size_t settled;
    if (!settle(step, step->options, files, &settled, error))
        return false;
    if (settled < files->len)
        dk_log(DK_LOG_WARNING,
               "%s may still be being written (--settle), so it and any later file wait for the "
               "next run",
               g_array_index(files, DkFoundFile, settled).path);
    g_array_set_size(files, settled);
    return true;
}

static bool add_matches(DkUnion *whole, const DkStep *step, const DkOptions *options,
                        const char *pattern, GError **error)
{
    DkReading reading = dk_reading_of(step, options);
    g_autoptr(GArray) files = dk_files_list(options, pattern, error);
    size_t settled;
    if (!files)
        return false;
    g_array_remove_range(files, 0, dk_files_superseded(options, files));
    if (!settle(step, options, files, &settled, error))
        return false;
    if (files->len == 0)
        return dk_fail_as(error, DK_ERROR_MISSING, "cannot open %s: no file matches", whole->name);
    if (settled < files->len)
        return dk_fail(error, "%s may still be being written; run again later, or shorten --settle",
                       g_array_index(files, DkFoundFile, settled).path);
    return dk_union_add_files(whole, files, &reading, error);
}

/* A pipe would be empty the second time, as when the step starts again, so its copy is kept. */
static DkFile *open_file(const DkStep *step, const char *path, GError **error)
{
    DkFile *copy = g_hash_table_lookup(step->pipes, path);
    if (copy)
        return dk_file_share(copy);
    DkFile *file = dk_file_open(path, error);
    if (file && (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        g_hash_table_insert(step->pipes, g_strdup(path), dk_file_share(file));
    return file;
}

static bool add_file(DkUnion *whole, const DkStep *step, const DkOptions *options, const char *path,
                     GError **error)
{
    DkReading reading = dk_reading_of(step, options);
    g_autoptr(GArray) inputs = inputs_of(open_file(step, path, error), path, &reading, error);
    return inputs && dk_union_add_inputs(whole, inputs, &reading, error);
}

DkSource *dk_files_open(const DkStep *step, const DkOptions *options, const char *path,
                        GError **error)
{
    g_autofree char *name = name_of(path);
    g_auto(DkUnion) whole = dk_union_of(step, options, name);
    bool done = !g_str_equal(path, "-") && dk_path_is_pattern(path)
                    ? add_matches(&whole, step, options, path, error)
                    : add_file(&whole, step, options, path, error);
    return done ? dk_union_finish(&whole) : NULL;
}
