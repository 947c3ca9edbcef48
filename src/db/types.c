#include "db/types.h"

static const char collate[] = " COLLATE ";

int dk_type_split(const char *declared, char **base, int64_t numbers[2])
{
    const char *open = strchr(declared, '(');
    const char *close = open ? strrchr(open, ')') : NULL;
    if (!close) {
        *base = g_strdup(declared);
        return 0;
    }
    *base = g_strdup_printf("%.*s%s", (int)(open - declared), declared, close + 1);
    int count = 0;
    for (const char *at = open + 1; count < 2 && at < close; count++) {
        char *end;
        numbers[count] = g_ascii_strtoll(at, &end, 10);
        if (end == at)
            break;
        at = end + strspn(end, ", ");
    }
    return count;
}

DkType dk_type_named(const DkTypeName *list, const char *base)
{
    for (; list->names; list++) {
        g_auto(GStrv) names = g_strsplit(list->names, "|", -1);
        if (g_strv_contains((const char *const *)names, base))
            return list->type;
    }
    return (DkType){.kind = DK_OTHER};
}

static void limit_decimal(DkType *type, int precision, int scale)
{
    bool is_open = (precision == DK_OPEN_DIGITS && scale == DK_OPEN_SCALE) ||
                   (precision == DK_WIDE_OPEN_DIGITS && scale == DK_WIDE_OPEN_SCALE);
    type->has_scale = !is_open;
    type->precision = is_open ? 0 : precision;
    type->scale = scale;
}

DkType dk_type_parse(const DkTypeName *list, const char *declared)
{
    const char *collation = g_strrstr(declared, collate);
    g_autofree char *lower = g_ascii_strdown(declared, collation ? collation - declared : -1);
    g_autofree char *base = NULL;
    int64_t numbers[2] = {0};
    int count = dk_type_split(lower, &base, numbers);
    DkType type = dk_type_named(list, base);
    if (count > 0 && (type.kind == DK_TEXT || type.kind == DK_BINARY)) {
        type.length = MAX(numbers[0], 0);
    } else if (count > 0 && type.kind == DK_DECIMAL) {
        limit_decimal(&type, (int)numbers[0], (int)numbers[1]);
    } else if (count > 0 && dk_kind_is_time(type.kind)) {
        type.has_scale = true;
        type.scale = (int)MIN(numbers[0], 6);
    }
    if (collation) {
        g_autofree char *native = g_strconcat(base, collation, NULL);
        type.native = g_intern_string(native);
    }
    return type;
}

const char *dk_type_collation(const DkType *type)
{
    const char *collation = type->native ? strstr(type->native, collate) : NULL;
    return collation ? collation + strlen(collate) : NULL;
}

const char *dk_type_integer_name(const DkType *type)
{
    if (type->maximum == 0 || type->maximum > INT32_MAX)
        return "bigint";
    return type->maximum > INT16_MAX ? "integer" : "smallint";
}

char *dk_type_decimal_name(const DkType *type, int most_digits, int most_scale)
{
    int scale = MAX(type->scale, 0);
    int precision = MAX(type->precision - MIN(type->scale, 0), scale);
    if (type->precision && precision <= most_digits && scale <= most_scale)
        return g_strdup_printf("decimal(%d,%d)", precision, scale);
    return most_digits >= DK_WIDE_OPEN_DIGITS
               ? g_strdup_printf("decimal(%d,%d)", DK_WIDE_OPEN_DIGITS, DK_WIDE_OPEN_SCALE)
               : g_strdup_printf("decimal(%d,%d)", DK_OPEN_DIGITS, DK_OPEN_SCALE);
}
