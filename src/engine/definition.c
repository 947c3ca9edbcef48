#include "engine/definition.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/replay.h"

static void append_key(GString *json, const char *name)
{
    g_string_append_printf(json, "%s\"%s\": ", g_str_has_suffix(json->str, "{") ? "" : ", ", name);
}

static void append_list(GString *json, const char *name, const char *const *values)
{
    append_key(json, name);
    g_string_append_c(json, '[');
    for (const char *const *value = values; value && *value; value++) {
        g_string_append(json, value > values ? ", " : "");
        dk_text_append_json(json, *value, strlen(*value));
    }
    g_string_append_c(json, ']');
}

/* What a lookup looks in, as it is found from any folder; NULL where it could hold a password. */
static char *lasting_place(const DkStep *step, const DkOptions *options, const char *place)
{
    if (dk_configuration_find(step->run->configuration, place))
        return g_strdup(place);
    if (g_str_has_prefix(place, "sqlite:"))
        return dk_url_resolve(place, options->folder);
    if (dk_url_is_connection(place) || strstr(place, "://") || g_str_equal(place, "-"))
        return NULL;
    g_autofree char *path = dk_path_resolve(options->folder, place);
    return g_canonicalize_filename(path, NULL);
}

static void append_options(GString *json, const DkStep *step, const DkOptions *options)
{
    g_autoptr(GPtrArray) withheld = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++) {
            const char *const *values = dk_option_list(options, option->name);
            if (!values || g_str_equal(option->name, "set"))
                continue;
            g_autofree char *place =
                g_str_equal(option->name, "in") ? lasting_place(step, options, *values) : NULL;
            if (place)
                append_list(json, option->name, (const char *const[]){place, NULL});
            else if (option->form == DK_OPTION_CONNECTION || option->form == DK_OPTION_PLACE ||
                     g_str_has_suffix(option->name, "query"))
                g_ptr_array_add(withheld, (char *)option->name);
            else
                append_list(json, option->name, values);
        }
    }
    append_list(json, "_withheld", (const char *const *)withheld->pdata);
}

char *dk_definition_write(const DkStep *step)
{
    const GPtrArray *lookups = step->options->nested;
    GString *json = g_string_new("{");
    append_options(json, step, step->options);
    for (size_t i = 0; i < lookups->len; i++) {
        g_string_append(json, i ? ", {" : ", \"lookups\": [{");
        append_options(json, step, lookups->pdata[i]);
        g_string_append(json, i + 1 < lookups->len ? "}" : "}]");
    }
    if (dk_rejects_spellings(step->rejects))
        g_string_append_printf(json, ", \"_columns\": %s", dk_rejects_spellings(step->rejects));
    if (step->counts[DK_COUNT_REJECTED] > 0 && dk_rejects_last_file(step->rejects))
        append_list(json, "_last_file",
                    (const char *const[]){dk_rejects_last_file(step->rejects), NULL});
    if (step->created_table)
        append_list(json, "_created", (const char *const[]){"true", NULL});
    if (step->replay)
        append_list(json, "_replays",
                    (const char *const[]){step->replay->run_id, step->replay->step, NULL});
    g_string_append_c(json, '}');
    return g_string_free(json, FALSE);
}

DkJson *dk_json_read_object(const char *text)
{
    g_autoptr(DkJson) json = text ? yajl_tree_parse(text, NULL, 0) : NULL;
    return YAJL_IS_OBJECT(json) ? g_steal_pointer(&json) : NULL;
}

DkJson *dk_json_member(const DkJson *object, const char *name)
{
    for (size_t i = 0; YAJL_IS_OBJECT(object) && i < object->u.object.len; i++) {
        if (g_str_equal(object->u.object.keys[i], name))
            return object->u.object.values[i];
    }
    return NULL;
}

const char *dk_json_text(const DkJson *object, const char *name, size_t item)
{
    const DkJson *value = dk_json_member(object, name);
    if (YAJL_IS_ARRAY(value))
        value = item < value->u.array.len ? value->u.array.values[item] : NULL;
    else if (item > 0)
        value = NULL;
    return YAJL_GET_STRING(value);
}

bool dk_definition_restore(const DkJson *definition, const char *const *left_out,
                           DkOptions *options, GError **error)
{
    for (size_t i = 0; YAJL_IS_OBJECT(definition) && i < definition->u.object.len; i++) {
        const char *name = definition->u.object.keys[i];
        const DkJson *values = definition->u.object.values[i];
        const DkOption *option = dk_options_find(options, name);
        if (!option || (left_out && g_strv_contains(left_out, name)) || !YAJL_IS_ARRAY(values))
            continue;
        for (size_t item = 0; item < values->u.array.len; item++) {
            const DkJson *value = values->u.array.values[item];
            DkOptions *nested = option->nested ? dk_options_new(option->nested, NULL, 0) : NULL;
            if (nested)
                g_ptr_array_add(options->nested, nested);
            if (nested ? !dk_definition_restore(value, NULL, nested, error)
                       : YAJL_IS_STRING(value) &&
                             !dk_options_add(options, option, value->u.string, true, 0, error))
                return false;
        }
    }
    return true;
}
