#include "engine/state.h"

#include "base/log.h"
#include "config/values.h"
#include "steps/display.h"
#include "steps/tool.h"

static const DkOptionGroup own_options = {
    "State", (const DkOption[]){
                 {"table", DK_OPTION_TEXT, "TABLE", "the table that it is about",
                  .check = dk_check_table, .required = true},
                 {"reset", DK_OPTION_LIST, "NAMES",
                  .help = "forget these, such as watermark, so that the next run reads every row"},
                 {"output", DK_OPTION_PATH, "FILE", .help = "write CSV; - is standard output"},
                 {0},
             }};

static bool show(DkStep *step, const DkState *state, GError **error)
{
    static const char *const headings[] = {"name", "scope", "value", NULL};
    g_auto(DkDisplay) display = {.step = step};
    dk_schema_add_names(&display.columns, headings);
    for (size_t i = 0; i < state->entries->len; i++) {
        const DkStateEntry *entry = &g_array_index(state->entries, DkStateEntry, i);
        DkValue row[] = {dk_string(entry->name), dk_string(entry->scope), dk_string(entry->value)};
        if (!dk_display_row(&display, row, G_N_ELEMENTS(row), error))
            return false;
    }
    return dk_display_finish(&display, error);
}

static bool reset(DkStep *step, GError **error)
{
    g_autoptr(DkTable) table = dk_table_lock(step->db, step->table_name, error);
    g_autoptr(DkState) state = table ? dk_state_read(step->db, table, error) : NULL;
    for (const char *const *name = dk_option_list(step->options, "reset"); state && *name; name++) {
        size_t before = state->entries->len;
        if (!dk_state_forget(state, *name, NULL, error))
            return false;
        dk_log(DK_LOG_NOTE, "%s: %s \"%s\"", table->label,
               state->entries->len < before ? "reset" : "has no", *name);
    }
    return state && dk_db_commit(step->db, error);
}

static bool run(DkStep *step, GError **error)
{
    step->db = dk_step_connect(step, "target", DK_ACCESS_EXISTING, error);
    g_autoptr(DkTable) table =
        step->db ? dk_table_require(step->db, step->table_name, error) : NULL;
    if (!table)
        return false;
    if (dk_option_given(step->options, "reset") && dk_step_writes(step)) {
        bool done = dk_db_begin(step->db, error) && reset(step, error);
        dk_db_rollback(step->db);
        return done;
    }
    g_autoptr(DkState) state = dk_state_read(step->db, table, error);
    return state && show(step, state, error);
}

const DkTool dk_state_tool = {
    .name = "state",
    .summary = "show or reset what dimkit remembers of a table, such as its watermark",
    .example = "--table orders --reset watermark",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, NULL},
    .run = run,
    .only_shows = true,
};
