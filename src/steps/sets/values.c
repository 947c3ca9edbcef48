#include "steps/sets/values.h"

#include "db/types.h"
#include "engine/native_values.h"

#include <inttypes.h>

enum {
    INTEGER_DIGITS = 19
};

typedef struct {
    DkSets *sets;
    const DkType *from;
    const DkType *to;
    const char *value;
    const char *misfit;
} Conversion;

static const char *type_name(DkSets *sets, const DkType *type)
{
    return dk_sets_take(sets, sets->db->dialect->type_name(type, false));
}

static void cast(Conversion *conversion, const char *type)
{
    conversion->value = dk_sets_format(conversion->sets, "CAST(%s AS %s)", conversion->value, type);
}

static void apply(Conversion *conversion, const char *section)
{
    conversion->value =
        dk_sets_section(conversion->sets, section, "value", conversion->value, NULL);
}

static bool to_integer(Conversion *conversion)
{
    DkType from = conversion->from->maximum ? *conversion->from : dk_type_integer(64);
    DkType to = conversion->to->maximum ? *conversion->to : dk_type_integer(64);
    const char *value = conversion->value;
    if (conversion->from->kind != DK_INTEGER) {
        conversion->misfit =
            dk_sets_format(conversion->sets,
                           "(%s <> round(%s) OR NOT (%s >= %" PRId64 ".0 AND %s < %" PRIu64 ".0))",
                           value, value, value, to.minimum, value, (uint64_t)to.maximum + 1);
    } else if (from.maximum > to.maximum) {
        conversion->misfit =
            dk_sets_format(conversion->sets, "%s NOT BETWEEN %" PRId64 " AND %" PRId64, value,
                           to.minimum, to.maximum);
    }
    if (conversion->misfit || from.maximum != to.maximum)
        cast(conversion, type_name(conversion->sets, &to));
    return dk_kind_is_number(conversion->from->kind);
}

static bool to_decimal(Conversion *conversion)
{
    DkSets *sets = conversion->sets;
    const DkType *to = conversion->to;
    DkType from = *conversion->from;
    if (from.kind == DK_INTEGER) {
        from = (DkType){DK_DECIMAL, .precision = INTEGER_DIGITS};
        cast(conversion, type_name(sets, &from));
    }
    const char *scale = dk_sets_format(sets, "%d", to->scale);
    bool may_round = !from.precision || from.scale > to->scale;
    if (!to->precision) {
        if (to->has_scale && may_round)
            conversion->value = dk_sets_format(sets, "round(%s, %s)", conversion->value, scale);
        return from.kind == DK_DECIMAL;
    }
    if (may_round || from.precision - from.scale > to->precision - to->scale) {
        conversion->misfit = dk_sets_section(
            sets, to->has_scale || !may_round ? "decimal_misfit" : "decimal_inexact", "value",
            conversion->value, "type", type_name(sets, to), "scale", scale, "digits",
            dk_sets_format(sets, "%d", to->precision - to->scale), NULL);
    }
    if (from.precision != to->precision || from.scale != to->scale)
        cast(conversion, type_name(sets, to));
    return from.kind == DK_DECIMAL;
}

static bool to_float(Conversion *conversion)
{
    const DkType *from = conversion->from;
    /* By its digits, so that 0.1 stays 0.1. */
    if (from->single && !conversion->to->single)
        apply(conversion, "as_text");
    if (from->kind != DK_FLOAT || from->single != conversion->to->single)
        cast(conversion, type_name(conversion->sets, conversion->to));
    return dk_kind_is_number(from->kind);
}

static bool to_boolean(Conversion *conversion)
{
    if (conversion->from->kind != DK_INTEGER)
        return conversion->from->kind == DK_BOOLEAN;
    conversion->misfit = dk_sets_format(conversion->sets, "%s NOT IN (0, 1)", conversion->value);
    conversion->value = dk_sets_format(conversion->sets, "(%s = 1)", conversion->value);
    return true;
}

static void round_time(Conversion *conversion)
{
    DkSets *sets = conversion->sets;
    const DkType *to = conversion->to;
    int64_t unit = DK_SECOND;
    for (int i = 0; i < to->scale; i++)
        unit /= 10;
    DkValue last = dk_whole(to->kind, (DK_LAST_DAY + 1) * DK_DAY - unit);
    if (dk_sql_has_section(sets->db->dialect, "before_rounding"))
        conversion->value = dk_sets_section(sets, "before_rounding", "value", conversion->value,
                                            "last", dk_sets_literal(sets, last), NULL);
    cast(conversion, dk_sets_format(sets, "timestamp(%d)%s", to->scale,
                                    to->kind == DK_INSTANT ? " with time zone" : ""));
}

static bool to_time(Conversion *conversion)
{
    DkKind from = conversion->from->kind;
    const DkType *to = conversion->to;
    const DkStep *step = conversion->sets->step;
    bool changes_clock = (from == DK_INSTANT) != (to->kind == DK_INSTANT);
    /* The databases have their own zone rules, and their own way with a repeated hour. */
    if (changes_clock && !dk_option_is(step->options, "target-timezone", "UTC"))
        return false;
    if (from == DK_INSTANT && changes_clock)
        apply(conversion, "from_instant");
    if (from == DK_DATE && to->kind != DK_DATE)
        cast(conversion, "timestamp(6)");
    if (to->kind == DK_INSTANT && changes_clock)
        apply(conversion, "to_instant");
    if (to->kind == DK_DATE && from != DK_DATE) {
        const char *time = conversion->value;
        cast(conversion, "date");
        conversion->misfit = dk_sets_format(conversion->sets, "%s <> %s", conversion->value, time);
    } else if (to->kind != DK_DATE && to->has_scale && to->scale < 6) {
        round_time(conversion);
    }
    return dk_kind_is_time(from);
}

static bool to_text(Conversion *conversion)
{
    const DkType *from = conversion->from;
    const DkType *to = conversion->to;
    bool is_spelled = from->kind == DK_OTHER &&
                      dk_sql_has_section(conversion->sets->db->dialect, "other_as_text");
    apply(conversion, is_spelled ? "other_as_text" : "as_text");
    if (from->padded || to->padded)
        conversion->value = dk_sets_format(conversion->sets, "rtrim(%s, ' ')", conversion->value);
    if (to->length && (from->kind != DK_TEXT || !from->length || from->length > to->length)) {
        conversion->misfit = dk_sets_format(conversion->sets, "length(%s) > %" PRId64,
                                            conversion->value, to->length);
    }
    /* Each database spells these in its own way. */
    return from->kind != DK_FLOAT && from->kind != DK_TIMESTAMP && from->kind != DK_INSTANT &&
           from->kind != DK_BINARY;
}

static bool to_other(Conversion *conversion)
{
    const DkType *from = conversion->from;
    if (!conversion->to->declared)
        return to_text(conversion);
    if (from->declared != conversion->to->declared) {
        if (from->kind == DK_OTHER && !conversion->sets->db->dialect->prefers_sets)
            apply(conversion, "as_text");
        cast(conversion, dk_native_values_cast(conversion->to));
    }
    return from->kind == DK_OTHER || from->kind == DK_TEXT;
}

static bool convert(Conversion *conversion)
{
    switch (conversion->to->kind) {
    case DK_INTEGER:
        return to_integer(conversion);
    case DK_DECIMAL:
        return to_decimal(conversion);
    case DK_FLOAT:
        return to_float(conversion);
    case DK_BOOLEAN:
        return to_boolean(conversion);
    case DK_DATE:
    case DK_TIMESTAMP:
    case DK_INSTANT:
        return to_time(conversion);
    case DK_TEXT:
        return to_text(conversion);
    case DK_OTHER:
        return to_other(conversion);
    default:
        return conversion->from->kind == conversion->to->kind;
    }
}

bool dk_sets_convert(DkSets *sets, const char *value, const DkType *from, const DkType *to,
                     DkSetValue *converted)
{
    Conversion conversion = {sets, from, to, value, NULL};
    bool is_possible = convert(&conversion);
    *converted = (DkSetValue){conversion.value, NULL};
    if (conversion.misfit) {
        converted->misfit = dk_sets_format(sets, "coalesce(%s, FALSE)", conversion.misfit);
        converted->value = dk_sets_format(sets, "CASE WHEN %s THEN NULL ELSE %s END",
                                          conversion.misfit, conversion.value);
    }
    return is_possible;
}

bool dk_sets_convert_field(DkSets *sets, const DkField *field, DkSetValue *converted,
                           GError **error)
{
    const char *cell = dk_sets_format(sets, "dk_c%zu", field->cell);
    if (dk_sets_convert(sets, cell, &field->type, &field->destination, converted))
        return true;
    bool is_zone = dk_kind_is_time(field->type.kind) && dk_kind_is_time(field->destination.kind);
    return dk_fail(error,
                   "\"%s\" cannot go from %s to %s inside the database%s; cast it in a --query, "
                   "or use --no-in-database",
                   field->name, type_name(sets, &field->type), type_name(sets, &field->destination),
                   is_zone ? ", with --target-timezone" : "");
}

const char *dk_sets_storable(DkSets *sets, const DkType *type, const char *value)
{
    const char *name = type_name(sets, type);
    bool is_json = g_strcmp0(type->declared, "json") == 0 &&
                   dk_sql_has_section(sets->db->dialect, "storable_json");
    if (g_strcmp0(type->native, name) == 0)
        return value;
    return dk_sets_section(sets, is_json ? "storable_json" : "storable", "value", value, "type",
                           name, NULL);
}

const char *dk_sets_comparable(DkSets *sets, const DkType *type, const char *value)
{
    if (type->kind != DK_TEXT && type->kind != DK_OTHER)
        return value;
    return dk_sets_section(sets, type->kind == DK_TEXT ? "exact_text" : "comparable_other", "value",
                           value, NULL);
}

const char *dk_sets_matchable(DkSets *sets, const DkType *type, const char *value)
{
    bool is_plain = type->kind == DK_TEXT && !sets->has_lax_text && !type->padded &&
                    g_strcmp0(type->native, "citext") != 0;
    return is_plain ? value : dk_sets_comparable(sets, type, value);
}

const char *dk_sets_same_key(DkSets *sets, const DkType *type, const char *one, const char *other,
                             bool nulls_match)
{
    const DkDialect *dialect = sets->db->dialect;
    if (!nulls_match)
        return dk_sets_format(sets, "%s = %s", one, other);
    bool is_text = type->kind == DK_OTHER && !g_str_equal(dk_sets_comparable(sets, type, ""), "");
    return dk_sets_take(sets,
                        dk_sql_equals_or_null(dialect, is_text ? DK_TEXT : type->kind, one, other));
}

const char *dk_sets_differs(DkSets *sets, const DkType *type, const char *one, const char *other)
{
    return dk_sets_format(sets, "%s IS DISTINCT FROM %s", dk_sets_comparable(sets, type, one),
                          dk_sets_comparable(sets, type, other));
}
