#include "job/job.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "config/document.h"

typedef struct {
    const DkConfiguration *configuration;
    GPtrArray *open_paths; /* the jobs being read, outermost first */
    size_t item_count;
} Reader;

static bool read_flag(const DkDocument *document, const DkNode *node, const char *name, bool *on,
                      GError **error)
{
    g_autofree char *text = dk_document_text(document, node, name, error);
    if (!text)
        return false;
    DkValue value = dk_string(text);
    if (dk_convert(&(DkConverter){.type.kind = DK_BOOLEAN}, &value, NULL) != DK_FITS)
        return dk_document_refuse(document, node->line, error, "%s takes true or false", name);
    *on = value.integer != 0;
    return true;
}

static bool read_value(const DkDocument *document, DkOptions *options, const DkOption *option,
                       const DkNode *key, const DkNode *node, bool is_item, GError **error)
{
    g_autofree char *text = dk_document_text(document, node, option->name, error);
    g_autofree char *pair = text && key ? g_strconcat(key->text, "=", text, NULL) : NULL;
    return text && dk_options_add(options, option, pair ? pair : text, is_item, node->line, error);
}

/* A list option takes text with commas, or a list. FROM=TO may also be written as a mapping. */
static bool read_values(const DkDocument *document, DkOptions *options, const DkOption *option,
                        const DkNode *node, bool is_item, GError **error)
{
    if (node->kind == DK_NODE_TEXT || option->form < DK_OPTION_LIST)
        return read_value(document, options, option, NULL, node, is_item, error);
    size_t stride = node->kind == DK_NODE_MAP ? 2 : 1;
    for (size_t i = 0; i < node->items->len; i += stride) {
        const DkNode *item = dk_node_item(node, i + stride - 1);
        if (stride == 1 && item->kind == DK_NODE_MAP
                ? !read_values(document, options, option, item, true, error)
                : !read_value(document, options, option, stride == 2 ? dk_node_item(node, i) : NULL,
                              item, true, error))
            return false;
    }
    return true;
}

static bool read_options(const DkDocument *document, const DkNode *map, DkOptions *options,
                         GError **error);

static bool read_nested(const DkDocument *document, DkOptions *options, const DkOption *option,
                        const DkNode *list, GError **error)
{
    if (list->kind != DK_NODE_LIST)
        return dk_document_refuse(document, list->line, error,
                                  "%s takes a list, each item starting with -", option->name);
    for (size_t i = 0; i < list->items->len; i++) {
        DkOptions *nested =
            dk_options_new(option->nested, document->path, dk_node_item(list, i)->line);
        g_ptr_array_add(options->nested, nested);
        if (!read_options(document, dk_node_item(list, i), nested, error))
            return false;
    }
    return true;
}

static bool read_options(const DkDocument *document, const DkNode *map, DkOptions *options,
                         GError **error)
{
    if (map->kind == DK_NODE_LIST || (map->kind == DK_NODE_TEXT && *map->text))
        return dk_document_refuse(document, map->line, error,
                                  "a tool takes its options as NAME: VALUE");
    for (size_t i = 0; i < map->items->len; i += 2) {
        const DkNode *key = dk_node_item(map, i);
        const DkNode *value = dk_node_item(map, i + 1);
        const DkOption *option = dk_options_require(options, key->text, key->line, error);
        bool on = false;
        if (!option || (option->nested && !read_nested(document, options, option, value, error)))
            return false;
        if (option->nested)
            continue;
        if (option->form != DK_OPTION_FLAG
                ? !read_values(document, options, option, value, false, error)
                : !read_flag(document, value, key->text, &on, error))
            return false;
        if (on && !dk_options_add(options, option, "true", true, key->line, error))
            return false;
    }
    return true;
}

/* Adds the entries of a `set` or `parameters` mapping to the document's parameters. */
static bool read_parameters(const DkDocument *document, const DkNode *map, bool overrides,
                            GHashTable *parameters, GError **error)
{
    if (map && map->kind != DK_NODE_MAP)
        return dk_document_refuse(document, map->line, error, "parameters are written NAME: VALUE");
    for (size_t i = 0; map && i < map->items->len; i += 2) {
        const char *name = dk_node_item(map, i)->text;
        if (!overrides && (g_hash_table_contains(parameters, name) || g_getenv(name)))
            continue;
        char *value = dk_document_text(document, dk_node_item(map, i + 1), name, error);
        if (!value)
            return false;
        g_hash_table_insert(parameters, g_strdup(name), value);
    }
    return true;
}

static void copy_parameter(void *name, void *value, void *copy)
{
    g_hash_table_insert(copy, g_strdup(name), g_strdup(value));
}

static GHashTable *copy_parameters(GHashTable *parameters)
{
    GHashTable *copy = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_foreach(parameters, copy_parameter, copy);
    return copy;
}

static DkJobItem *read_job(Reader *reader, const char *path, GHashTable *parameters,
                           GError **error);

static bool check_nesting(const Reader *reader, const DkDocument *document, int line,
                          const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return dk_document_refuse(document, line, error, "there is no job file %s", path);
    if (reader->open_paths->len >= DK_MAX_JOB_DEPTH)
        return dk_document_refuse(document, line, error,
                                  "jobs are nested deeper than the limit of %d", DK_MAX_JOB_DEPTH);
    for (size_t i = 0; i < reader->open_paths->len; i++) {
        if (dk_platform_same_file(path, reader->open_paths->pdata[i])) {
            g_autofree char *chain = g_strjoinv(" runs ", (char **)reader->open_paths->pdata + i);
            return dk_document_refuse(document, line, error, "the jobs form a cycle: %s runs %s",
                                      chain, path);
        }
    }
    return true;
}

static DkJobItem *read_sub_job(Reader *reader, const DkDocument *document, const DkNode *step,
                               GError **error)
{
    static const char *const keys[] = {"job", "name", "set", NULL};
    const DkNode *node = dk_node_get(step, "job");
    if (!dk_document_check_keys(document, step, "a sub-job", keys, error))
        return NULL;
    g_autofree char *given = dk_document_text(document, node, "job", error);
    g_autofree char *folder = g_path_get_dirname(document->path);
    g_autofree char *path = given ? dk_path_resolve(folder, given) : NULL;
    g_autoptr(GHashTable) parameters = copy_parameters(document->parameters);
    if (!path || !check_nesting(reader, document, node->line, path, error) ||
        !read_parameters(document, dk_node_get(step, "set"), true, parameters, error))
        return NULL;
    return read_job(reader, path, parameters, error);
}

static bool refuse_step_key(const DkDocument *document, const DkNode *key, const DkTool *found,
                            GError **error)
{
    if (found) {
        return dk_document_refuse(document, key->line, error,
                                  "\"%s\" does not belong beside \"%s\"; indent "
                                  "an option under its tool, and start each step with -",
                                  key->text, found->name);
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (const DkTool *const *tool = dk_tools; *tool; tool++) {
        if (!(*tool)->only_shows)
            g_string_append_printf(names, "%s, ", (*tool)->name);
    }
    return dk_document_refuse(document, key->line, error,
                              "\"%s\" is not a step; there are %sand job", key->text, names->str);
}

static DkJobItem *read_step(const Reader *reader, const DkDocument *document, const DkNode *step,
                            GError **error)
{
    g_autoptr(DkOptions) options = NULL;
    const DkTool *found = NULL;
    for (size_t i = 0; step->kind == DK_NODE_MAP && i < step->items->len; i += 2) {
        const DkNode *key = dk_node_item(step, i);
        const DkTool *tool = dk_tool_find(key->text);
        if (g_str_equal(key->text, "name"))
            continue;
        if (found || !tool || tool->only_shows) {
            refuse_step_key(document, key, found, error);
            return NULL;
        }
        found = tool;
        options = dk_options_new(tool->groups, document->path, key->line);
        if (!read_options(document, dk_node_item(step, i + 1), options, error))
            return NULL;
    }
    if (!found) {
        dk_document_refuse(document, step->line, error,
                           "a step names its tool, as in \"- periods: {}\"");
        return NULL;
    }
    if (!dk_tool_validate(found, options, reader->configuration, error))
        return NULL;
    return dk_job_step_new(found, g_steal_pointer(&options), NULL);
}

static bool read_item(Reader *reader, const DkDocument *document, const DkNode *step,
                      DkJobItem *job, GError **error)
{
    if (++reader->item_count > DK_MAX_JOB_STEPS)
        return dk_document_refuse(document, step->line, error,
                                  "the job has more than the limit of %d steps", DK_MAX_JOB_STEPS);
    DkJobItem *item = dk_node_get(step, "job") ? read_sub_job(reader, document, step, error)
                                               : read_step(reader, document, step, error);
    if (!item)
        return false;
    g_ptr_array_add(job->items, item);
    const DkNode *name = dk_node_get(step, "name");
    if (name) {
        g_free(item->name);
        item->name = dk_document_text(document, name, "name", error);
    }
    return item->name != NULL;
}

static DkJobItem *read_job(Reader *reader, const char *path, GHashTable *given, GError **error)
{
    static const char *const keys[] = {"steps", "parameters", "name", "description", NULL};
    g_autoptr(GHashTable) parameters = copy_parameters(given);
    g_autoptr(DkDocument) document = dk_document_read_yaml(path, parameters, error);
    if (!document || !dk_document_check_keys(document, document->root, "a job", keys, error) ||
        !read_parameters(document, dk_node_get(document->root, "parameters"), false, parameters,
                         error))
        return NULL;
    const DkNode *steps = dk_node_get(document->root, "steps");
    if (!steps || steps->kind != DK_NODE_LIST || steps->items->len == 0) {
        dk_document_refuse(document, steps ? steps->line : 1, error,
                           "a job needs \"steps\": a list, each item starting with -");
        return NULL;
    }
    const DkNode *name = dk_node_get(document->root, "name");
    g_autofree char *file_name = g_path_get_basename(path);
    g_autoptr(DkJobItem) job =
        dk_job_step_new(NULL, NULL, name && name->text ? name->text : file_name);
    job->path = g_strdup(path);
    g_ptr_array_add(reader->open_paths, job->path);
    for (size_t i = 0; i < steps->items->len; i++) {
        if (!read_item(reader, document, dk_node_item(steps, i), job, error))
            return NULL;
    }
    g_ptr_array_remove_index(reader->open_paths, reader->open_paths->len - 1);
    return g_steal_pointer(&job);
}

DkJobItem *dk_job_read(const char *path, const DkConfiguration *configuration,
                       GHashTable *parameters, GError **error)
{
    g_autoptr(GPtrArray) open_paths = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    return read_job(&(Reader){configuration, open_paths, 0}, path, parameters, error);
}
