#include "steps/display.h"

static bool start(DkDisplay *display, GError **error)
{
    const char *path = dk_option_text(display->step->options, "output");
    display->started = true;
    if (path && (dk_step_writes(display->step) || g_str_equal(path, "-"))) {
        dk_csv_writer_encode(&display->csv,
                             dk_option_text(display->step->options, "output-encoding"));
        return dk_csv_writer_open(&display->csv, path, error) &&
               dk_csv_writer_header(&display->csv, &display->columns, error);
    }
    if (path || display->step->run->prints_json)
        return true;
    display->grid = dk_grid_new(&display->columns, error);
    return display->grid != NULL;
}

bool dk_display_row(void *context, DkValue *row, size_t width, GError **error)
{
    DkDisplay *display = context;
    if (!display->started && !start(display, error))
        return false;
    display->step->counts[DK_COUNT_READ]++;
    for (size_t i = 0; display->step->target_zone && i < width; i++) {
        if (row[i].kind == DK_INSTANT) {
            dk_convert(&(DkConverter){.type.kind = DK_TIMESTAMP,
                                      .target_zone = display->step->target_zone},
                       &row[i], NULL);
        }
    }
    if (display->csv.output)
        return dk_csv_writer_row(&display->csv, row, width, error);
    return !display->grid || dk_grid_row(display->grid, row, error);
}

bool dk_display_finish(DkDisplay *display, GError **error)
{
    if (!display->started && !start(display, error))
        return false;
    if (display->csv.output)
        return dk_csv_writer_commit(&display->csv, error);
    return !display->grid || dk_grid_finish(display->grid, error);
}

void dk_display_clear(DkDisplay *display)
{
    dk_schema_clear(&display->columns);
    dk_csv_writer_clear(&display->csv);
    g_clear_pointer(&display->grid, dk_grid_free);
}
