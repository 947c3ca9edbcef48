/* The JSON Schema of a job file. Any value may be ${NAME}, so none is held to a number or a switch.
 */
#include "tools/describe/forms.h"

#include "base/text.h"
#include "tools/help.h"

/* In these texts, ' stands for ". */
static void append(GString *out, const char *json)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    g_string_append(out, text);
}

static void append_string(GString *out, const char *before, const char *text, const char *after)
{
    append(out, before);
    dk_text_append_json(out, text, strlen(text));
    append(out, after);
}

static void append_choices(GString *out, const DkOption *option)
{
    g_auto(GStrv) choices = g_strsplit(option->argument, "|", -1);
    append(out, "'anyOf': [{'enum': [");
    for (char **choice = choices; *choice; choice++) {
        append_string(out, choice > choices ? ", " : "", *choice, "");
        if (g_ascii_string_to_unsigned(*choice, 10, 0, G_MAXINT, NULL, NULL))
            g_string_append_printf(out, ", %s", *choice);
    }
    append(out, "]}, {'$ref': '#/definitions/parameter'}]");
}

static void append_options(GString *out, const DkOptionGroup *const *groups);

static void append_option(GString *out, const DkOption *option)
{
    g_autofree char *help = dk_help_of(option);
    g_autofree char *description =
        option->argument ? g_strconcat(option->argument, ": ", help, NULL) : g_strdup(help);
    append_string(out, "\n   ", option->name, ": {");
    append_string(out, "'description': ", description, ", ");
    if (option->nested) {
        append(out, "'type': 'array', 'items': {'type': 'object', ");
        append_options(out, option->nested);
        append(out, "}");
    } else if (dk_option_has_choices(option)) {
        append_choices(out, option);
    } else {
        const char *form =
            option->form >= DK_OPTION_LIST ? "#/definitions/list" : "#/definitions/text";
        append_string(out, "'allOf': [{'$ref': ",
                      option->form == DK_OPTION_FLAG ? "#/definitions/switch" : form, "}]");
    }
    append(out, "}");
}

static void append_options(GString *out, const DkOptionGroup *const *groups)
{
    g_autoptr(DkOptions) all = dk_options_new(groups, NULL, 0);
    g_autoptr(GString) required = g_string_new(NULL);
    append(out, "'additionalProperties': false, 'properties': {");
    for (; *groups; groups++) {
        for (const DkOption *option = (*groups)->options; option->name; option++) {
            if (dk_options_find(all, option->name) != option)
                continue;
            append(out, g_str_has_suffix(out->str, "{") ? "" : ",");
            append_option(out, option);
            if (option->required)
                append_string(required, required->len ? ", " : "", option->name, "");
        }
    }
    g_string_append_printf(out, "}, \"required\": [%s]", required->str);
}

static bool requires_options(const DkTool *tool)
{
    g_autoptr(DkOptions) none = dk_options_new(tool->groups, NULL, 0);
    return !dk_options_check_required(none, NULL);
}

static void append_step(GString *out)
{
    append(out, " 'step': {'type': 'object', 'additionalProperties': false,\n"
                "  'dependencies': {'set': ['job']}, 'oneOf': [{'required': ['job']}");
    for (const DkTool *const *tool = dk_tools; *tool; tool++) {
        if (!(*tool)->only_shows)
            append_string(out, ", {'required': [", (*tool)->name, "]}");
    }
    append(out, "],\n  'properties': {\n"
                "  'name': {'description': 'for --only, the log and the run table',"
                " 'allOf': [{'$ref': '#/definitions/text'}]},\n"
                "  'job': {'description': 'run another job file', 'type': 'string'},\n"
                "  'set': {'$ref': '#/definitions/parameters'}");
    for (const DkTool *const *tool = dk_tools; *tool; tool++) {
        if ((*tool)->only_shows)
            continue;
        append_string(out, ",\n  ", (*tool)->name, ": {");
        append_string(out, "'description': ", (*tool)->summary,
                      requires_options(*tool) ? ", 'type': 'object', "
                                              : ", 'type': ['object', 'null'], ");
        append_options(out, (*tool)->groups);
        append(out, "}");
    }
    append(out, "}}");
}

void dk_describe_schema(GString *out)
{
    append(
        out,
        "{'$schema': 'http://json-schema.org/draft-07/schema#', 'title': 'A dimkit job',\n"
        "'type': 'object', 'additionalProperties': false, 'required': ['steps'],\n"
        "'properties': {\n"
        " 'name': {'$ref': '#/definitions/text'},\n"
        " 'description': {'type': 'string'},\n"
        " 'parameters': {'$ref': '#/definitions/parameters'},\n"
        " 'steps': {'type': 'array', 'minItems': 1, 'items': {'$ref': '#/definitions/step'}}},\n"
        "'definitions': {\n"
        " 'text': {'type': ['string', 'number', 'boolean', 'null']},\n"
        " 'parameter': {'type': 'string', 'pattern': '[$][{]'},\n"
        " 'switch': {'anyOf': [{'type': 'boolean'}, {'enum': ['yes', 'no', 'on', 'off', 0, 1]},\n"
        "  {'$ref': '#/definitions/parameter'}]},\n"
        " 'parameters': {'description': 'values for ${NAME}', 'type': 'object',\n"
        "  'additionalProperties': {'$ref': '#/definitions/text'}},\n"
        " 'mapping': {'type': 'object', 'additionalProperties': {'$ref': '#/definitions/text'}},\n"
        " 'item': {'anyOf': [{'$ref': '#/definitions/text'}, {'$ref': '#/definitions/mapping'}]},\n"
        " 'list': {'anyOf': [{'$ref': '#/definitions/item'},\n"
        "  {'type': 'array', 'items': {'$ref': '#/definitions/item'}}]},\n");
    append_step(out);
    append(out, "}}\n");
}
