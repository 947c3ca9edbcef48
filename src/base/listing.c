#include "base/listing.h"

#include <errno.h>
#include <string.h>

#define WILDCARDS "*?"

int dk_paths_compare(const char *one, const char *other)
{
    const char *left = one;
    const char *right = other;
    while (*left && *right) {
        if (!g_ascii_isdigit(*left) || !g_ascii_isdigit(*right)) {
            if (*left != *right)
                break;
            left++, right++;
            continue;
        }
        left += strspn(left, "0");
        right += strspn(right, "0");
        size_t digits = strspn(left, G_CSET_DIGITS);
        size_t other_digits = strspn(right, G_CSET_DIGITS);
        if (digits != other_digits)
            return digits < other_digits ? -1 : 1;
        int order = memcmp(left, right, digits);
        if (order != 0)
            return order;
        left += digits;
        right += digits;
    }
    return *left == *right ? strcmp(one, other) : (unsigned char)*left - (unsigned char)*right;
}

bool dk_path_is_pattern(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) ||
           (strpbrk(path, WILDCARDS) && !g_file_test(path, G_FILE_TEST_EXISTS));
}

static bool is_hidden_or_unfinished(const char *name)
{
    static const char *const endings[] = {".tmp",        ".part", ".partial", ".filepart",
                                          ".crdownload", ".lock", "~"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(lower, endings[i]))
            return true;
    }
    return *name == '.' || g_str_has_prefix(name, "~$") || g_str_equal(lower, "thumbs.db") ||
           g_str_equal(lower, "desktop.ini");
}

/* A suffix such as .CSV is the same to people, so case does not count. */
static bool name_matches(const char *pattern, const char *name)
{
    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    g_autofree char *lower_pattern = g_ascii_strdown(valid_pattern, -1);
    g_autofree char *lower_name = g_ascii_strdown(valid_name, -1);
    return g_pattern_match_simple(lower_pattern, lower_name);
}

/* `folder` is NULL for the working one. `parts` is the rest of the pattern, a name each. */
static bool search(const char *folder, char *const *parts, GArray *found, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder ? folder : ".", 0, NULL);
    if (!entries)
        return dk_fail(error, "cannot read the folder %s: %s", folder ? folder : ".",
                       g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(entries));) {
        if (is_hidden_or_unfinished(name) || !name_matches(*parts, name))
            continue;
        g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : g_strdup(name);
        DkFoundFile file;
        if (!dk_platform_path_facts(path, &file.facts)) {
            if (errno == ENOENT)
                continue;
            return dk_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        }
        if (parts[1] && file.facts.folder && !search(path, parts + 1, found, error))
            return false;
        if (!parts[1] && file.facts.regular) {
            file.path = g_steal_pointer(&path);
            g_array_append_val(found, file);
        }
    }
    return true;
}

static void clear_found(void *file)
{
    g_free(((DkFoundFile *)file)->path);
}

static int compare_found(const void *one, const void *other)
{
    return dk_paths_compare(((const DkFoundFile *)one)->path, ((const DkFoundFile *)other)->path);
}

GArray *dk_found_files_new(void)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(DkFoundFile));
    g_array_set_clear_func(files, clear_found);
    return files;
}

GArray *dk_files_find(const char *pattern, GError **error)
{
    g_autoptr(GArray) found = dk_found_files_new();
    size_t fixed = strlen(pattern);
    bool is_folder = g_file_test(pattern, G_FILE_TEST_IS_DIR);
    if (!is_folder)
        fixed = strcspn(pattern, WILDCARDS);
    while (!is_folder && fixed > 0 && !G_IS_DIR_SEPARATOR(pattern[fixed - 1]))
        fixed--;
    g_autofree char *folder = fixed ? g_strndup(pattern, fixed) : NULL;
    g_autofree char *rest = g_strconcat(pattern + fixed, is_folder ? "*" : "", NULL);
    g_auto(GStrv) parts = g_strsplit_set(rest, "/" G_DIR_SEPARATOR_S, -1);
    if (!search(folder, parts, found, error))
        return NULL;
    g_array_sort(found, compare_found);
    return g_steal_pointer(&found);
}
