#include "config/values.h"

#include "row/spelling.h"

#include <string.h>

typedef struct {
    const char *names; /* each between spaces */
    int64_t factor;
} Unit;

/* A number and a unit as their product, or -1. */
static int64_t read_amount(const char *text, const Unit *units)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *lower = g_strstrip(g_ascii_strdown(end, -1));
    g_autofree char *word = g_strdup_printf(" %s ", lower);
    for (; g_ascii_isdigit(*text) && units->names; units++) {
        double amount = number * (double)units->factor;
        if (strstr(units->names, word) && amount < 1e18)
            return (int64_t)amount;
    }
    return -1;
}

int64_t dk_read_integer(const char *text)
{
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

bool dk_check_positive(const char *text, GError **error)
{
    return g_ascii_string_to_signed(text, 10, 1, G_MAXINT, NULL, NULL) ||
           dk_usage(error, "\"%s\" is not a whole number from 1", text);
}

bool dk_check_limit(const char *text, GError **error)
{
    int64_t percent = read_amount(text, (Unit[]){{" % ", 1}, {0}});
    return (percent >= 0 && percent <= 100) ||
           g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, NULL, NULL) ||
           dk_usage(error, "\"%s\" is neither a number of rows nor a percentage", text);
}

bool dk_limit_exceeded(const char *limit, int64_t count, int64_t total)
{
    if (!strchr(limit, '%'))
        return count > dk_read_integer(limit);
    return (double)count * 100 > g_ascii_strtod(limit, NULL) * (double)total;
}

int64_t dk_read_size(const char *text)
{
    static const Unit units[] = {
        {" k kb kib ", 1 << 10}, {" m mb mib ", 1 << 20}, {" g gb gib ", 1 << 30}, {0}};
    return read_amount(text, units);
}

bool dk_check_size(const char *text, GError **error)
{
    return dk_read_size(text) > 0 || dk_usage(error, "\"%s\" is not a size such as 256M", text);
}

int64_t dk_read_duration(const char *text)
{
    static const Unit units[] = {
        {" s sec second seconds ", DK_SECOND}, {" m min minute minutes ", 60 * DK_SECOND},
        {" h hour hours ", 3600 * DK_SECOND},  {" d day days ", DK_DAY},
        {" w week weeks ", 7 * DK_DAY},        {0},
    };
    return g_str_equal(text, "0") ? 0 : read_amount(text, units);
}

bool dk_check_duration(const char *text, GError **error)
{
    return dk_read_duration(text) >= 0 ||
           dk_usage(error, "\"%s\" is not a duration such as 90s, 15m, 2h or 1d", text);
}

bool dk_check_overlap(const char *text, GError **error)
{
    return (*text != '-' && dk_decimal_point(text, strlen(text))) || dk_check_duration(text, error);
}

static bool read_moment(const char *text, DkMoment *moment)
{
    return dk_moment_read(text, strlen(text), DK_ORDER_NONE, moment) && !moment->short_year;
}

bool dk_check_date(const char *text, GError **error)
{
    DkMoment moment;
    return (read_moment(text, &moment) && !moment.has_time) ||
           dk_usage(error, "\"%s\" is not a date; write it as YYYY-MM-DD", text);
}

int64_t dk_read_date(const char *text)
{
    DkMoment moment = {0};
    read_moment(text, &moment);
    return moment.time / DK_DAY;
}

bool dk_check_timestamp(const char *text, GError **error)
{
    DkMoment moment;
    return read_moment(text, &moment) ||
           dk_usage(error, "\"%s\" is not a time; write it as YYYY-MM-DD HH:MM:SS", text);
}

bool dk_check_zone(const char *text, GError **error)
{
    g_autoptr(DkZone) zone = dk_zone_new(text);
    /* In POSIX's own notation UTC+1 lies west of Greenwich, which nobody means. */
    bool is_posix_rule = !strchr(text, '/') && g_ascii_isalpha(*text) && strpbrk(text, "+-");
    return (zone && !is_posix_rule) ||
           dk_usage(error, "\"%s\" is not a time zone such as Europe/Oslo, UTC or +05:30", text);
}

bool dk_check_table(const char *text, GError **error)
{
    const char *dot = strchr(text, '.');
    return !dot || (dot > text && dot[1] && !strchr(dot + 1, '.')) ||
           dk_usage(error, "\"%s\" is neither NAME nor SCHEMA.NAME", text);
}
