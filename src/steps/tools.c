#include "steps/tool.h"

extern const DkTool dk_date_tool;
extern const DkTool dk_time_tool;
extern const DkTool dk_periods_tool;
extern const DkTool dk_scd_tool;
extern const DkTool dk_delta_tool;
extern const DkTool dk_lookup_tool;
extern const DkTool dk_preview_tool;
extern const DkTool dk_generate_tool;
extern const DkTool dk_verify_tool;
extern const DkTool dk_history_tool;
extern const DkTool dk_errors_tool;
extern const DkTool dk_runs_tool;
extern const DkTool dk_report_tool;
extern const DkTool dk_state_tool;

/* clang-format off */
const DkTool *const dk_tools[] = {
    &dk_date_tool,
    &dk_time_tool,
    &dk_periods_tool,
    &dk_load_tool,
    &dk_scd_tool,
    &dk_delta_tool,
    &dk_lookup_tool,
    &dk_preview_tool,
    &dk_generate_tool,
    &dk_verify_tool,
    &dk_history_tool,
    &dk_sql_tool,
    &dk_errors_tool,
    &dk_runs_tool,
    &dk_report_tool,
    &dk_state_tool,
    NULL,
};
/* clang-format on */
