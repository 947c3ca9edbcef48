#include "row/evidence.h"

#include "base/log.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    MOST_DIGITS = 38,
    STRAYS_OF_A_TEXT_COLUMN = 16,
};

static DkSeen whole_form(const char *text, size_t length)
{
    int64_t integer;
    if (length < 19 || dk_decimal_to_integer(text, length, &integer))
        return DK_SEEN_INTEGER;
    return length - (text[0] == '-') <= MOST_DIGITS ? DK_SEEN_LONG_INTEGER : DK_SEEN_STRAY;
}

static void sight(DkSighting *sighting, const DkValue *value, int64_t line)
{
    if (sighting->count++ == 0) {
        size_t kept = MIN(value->length, sizeof sighting->text - 1);
        memcpy(sighting->text, value->text, dk_text_valid_length(value->text, kept));
        sighting->line = line;
    }
}

static bool read_number(const DkQuestion *question, const DkValue *value, char mark,
                        DkNumber *number)
{
    if ((question->decimal_mark && question->decimal_mark != mark) ||
        !dk_number_read(value->text, value->length, mark, number))
        return false;
    return question->kind != DK_NULL || number->unit || number->has_exponent ||
           !(number->zero_padded || number->decorated || number->length > MOST_DIGITS + 2);
}

static void note_unit(DkEvidence *evidence, gunichar unit, const DkValue *value, int64_t line)
{
    evidence->unit = evidence->unit ? evidence->unit : unit;
    sight(&evidence->with_unit, value, line);
    if (unit != evidence->unit)
        sight(&evidence->with_other_unit, value, line);
}

/* A workbook's or JSON's own fraction says nothing of how the text beside it is written. */
static DkSeen exact_form(DkEvidence *evidence, const DkValue *value)
{
    evidence->has_fraction = true;
    return value->length - (value->text[0] == '-') <= MOST_DIGITS + 1 ? DK_SEEN_INTEGER
                                                                      : DK_SEEN_STRAY;
}

static DkSeen number_form(DkEvidence *evidence, const DkQuestion *question, const DkValue *value,
                          int64_t line)
{
    size_t point = dk_decimal_point(value->text, value->length);
    if (point > 0 && point == value->length)
        return whole_form(value->text, value->length);
    if (point > 0 && question->decimal_mark != ',' && value->length <= MOST_DIGITS) {
        bool could_be_grouped = dk_decimal_could_be_grouped(value->text, value->length, point);
        evidence->has_fraction |= !could_be_grouped || question->decimal_mark;
        return could_be_grouped && !question->decimal_mark ? DK_SEEN_MAYBE_POINT : DK_SEEN_POINT;
    }
    DkNumber by_point;
    DkNumber by_comma;
    bool point_reads = read_number(question, value, '.', &by_point);
    bool comma_reads = read_number(question, value, ',', &by_comma);
    if (!point_reads && !comma_reads)
        return DK_SEEN_STRAY;
    const DkNumber *number = point_reads ? &by_point : &by_comma;
    if (number->unit || (number->has_exponent && question->kind == DK_NULL)) {
        note_unit(evidence, number->unit ? number->unit : 'e', value, line);
        if (question->kind == DK_NULL)
            return DK_SEEN_STRAY;
    }
    if (point_reads && comma_reads) {
        if (by_point.length == by_comma.length &&
            memcmp(by_point.text, by_comma.text, by_point.length) == 0)
            return whole_form(by_point.text, by_point.length);
        return memchr(value->text, ',', value->length) ||
                       g_strstr_len(value->text, value->length, "，")
                   ? DK_SEEN_MAYBE_COMMA
                   : DK_SEEN_MAYBE_POINT;
    }
    evidence->has_fraction |=
        number->has_fraction || whole_form(number->text, number->length) != DK_SEEN_INTEGER;
    return point_reads ? DK_SEEN_POINT : DK_SEEN_COMMA;
}

static DkSeen unpatterned_form(const DkValue *value, DkMoment *moment)
{
    if (dk_moment_read(value->text, value->length, DK_ORDER_NONE, moment))
        return DK_SEEN_MOMENT;
    DkMoment other;
    bool day_first = dk_moment_read(value->text, value->length, DK_ORDER_DAY_FIRST, moment);
    bool month_first = dk_moment_read(value->text, value->length, DK_ORDER_MONTH_FIRST, &other);
    if (day_first && month_first)
        return moment->time == other.time ? DK_SEEN_SAME_DAY_AND_MONTH : DK_SEEN_EITHER_FIRST;
    if (month_first)
        *moment = other;
    if (day_first)
        return DK_SEEN_DAY_FIRST;
    return month_first ? DK_SEEN_MONTH_FIRST : DK_SEEN_STRAY;
}

static DkSeen moment_form(DkEvidence *evidence, const DkQuestion *question, const DkValue *value)
{
    DkMoment moment;
    DkSeen form = unpatterned_form(value, &moment);
    if (form == DK_SEEN_STRAY || (moment.rounded && question->kind == DK_NULL))
        return DK_SEEN_STRAY;
    evidence->has_time |= moment.has_time;
    return moment.short_year ? DK_SEEN_SHORT_YEAR : form;
}

static bool is_all_digits(const DkValue *value)
{
    for (size_t i = 0; i < value->length; i++) {
        if (!g_ascii_isdigit(value->text[i]))
            return false;
    }
    return true;
}

static DkSeen form_of(DkEvidence *evidence, const DkQuestion *question, const DkValue *value,
                      int64_t line)
{
    if (value->kind == DK_DECIMAL)
        return exact_form(evidence, value);
    if (dk_kind_is_number(question->kind))
        return number_form(evidence, question, value, line);
    DkMoment moment;
    if (question->patterns &&
        dk_spelling_match_patterns(&(DkSpelling){.patterns = question->patterns}, value, &moment)) {
        evidence->has_time |= moment.has_time;
        return DK_SEEN_PATTERN;
    }
    bool looks_iso = value->length >= 10 && value->text[4] == '-' && value->text[7] == '-';
    DkSeen form = DK_SEEN_STRAY;
    if (question->kind == DK_NULL && !looks_iso)
        form = number_form(evidence, question, value, line);
    /* Eight digits that are no number, such as 01020304, are a code rather than a date. */
    if (form == DK_SEEN_STRAY && (question->kind != DK_NULL || !is_all_digits(value)))
        form = moment_form(evidence, question, value);
    if (form == DK_SEEN_STRAY &&
        (dk_value_is_word(value, "true") || dk_value_is_word(value, "false")))
        return DK_SEEN_BOOLEAN;
    return form;
}

void dk_evidence_gather(DkEvidence *evidence, const DkQuestion *question, const DkBatch *batch,
                        size_t column)
{
    int64_t values = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        const DkValue *value = dk_batch_row(batch, row) + column;
        const DkRowOrigin *origin = dk_batch_origin(batch, row);
        if ((value->kind != DK_TEXT && value->kind != DK_DECIMAL) || value->length == 0 ||
            origin->flaw)
            continue;
        DkSeen form = form_of(evidence, question, value, origin->line);
        DkSighting *sighting = &evidence->seen[form];
        values++;
        sight(sighting, value, origin->line);
        if (form == DK_SEEN_STRAY && question->kind == DK_NULL &&
            sighting->count >= STRAYS_OF_A_TEXT_COLUMN && sighting->count * 2 > values) {
            int64_t rest = (int64_t)(batch->rows - row - 1); /* plainly text: look no further */
            evidence->with_unit.count += evidence->with_unit.count * 2 > values ? rest : 0;
            sighting->count += rest;
            return;
        }
    }
}

static void merge_sightings(DkSighting *sighting, const DkSighting *later)
{
    if (sighting->count == 0)
        *sighting = *later;
    else
        sighting->count += later->count;
}

void dk_evidence_merge(DkEvidence *evidence, const DkEvidence *later)
{
    for (size_t form = 0; form < DK_SEEN_FORMS; form++)
        merge_sightings(&evidence->seen[form], &later->seen[form]);
    evidence->unit = evidence->unit ? evidence->unit : later->unit;
    merge_sightings(&evidence->with_unit, &later->with_unit);
    merge_sightings(&evidence->with_other_unit,
                    later->unit == evidence->unit ? &later->with_other_unit : &later->with_unit);
    evidence->has_time |= later->has_time;
    evidence->has_fraction |= later->has_fraction;
}

static int64_t count_between(const DkEvidence *evidence, DkSeen first, DkSeen last)
{
    int64_t count = 0;
    for (size_t form = first; form <= last; form++)
        count += evidence->seen[form].count;
    return count;
}

DkKind dk_evidence_kind(const DkEvidence *evidence)
{
    const DkSighting *seen = evidence->seen;
    int64_t values = count_between(evidence, DK_SEEN_INTEGER, DK_SEEN_STRAY);
    if (values == 0)
        return DK_TEXT;
    if (values == seen[DK_SEEN_BOOLEAN].count)
        return DK_BOOLEAN;
    if (values == count_between(evidence, DK_SEEN_MOMENT, DK_SEEN_SHORT_YEAR))
        return evidence->has_time ? DK_TIMESTAMP : DK_DATE;
    if (values != count_between(evidence, DK_SEEN_INTEGER, DK_SEEN_MAYBE_COMMA))
        return DK_TEXT;
    DkSeen maybe_fraction = seen[DK_SEEN_COMMA].count ? DK_SEEN_MAYBE_COMMA : DK_SEEN_MAYBE_POINT;
    bool whole =
        !evidence->has_fraction && !seen[maybe_fraction].count && !seen[DK_SEEN_LONG_INTEGER].count;
    return whole ? DK_INTEGER : DK_DECIMAL;
}

const DkSighting *dk_evidence_stray(const DkEvidence *evidence)
{
    int64_t values = count_between(evidence, DK_SEEN_INTEGER, DK_SEEN_STRAY);
    DkSeen first = DK_SEEN_INTEGER;
    DkSeen last = DK_SEEN_MAYBE_COMMA;
    if (count_between(evidence, first, last) * 2 < values) {
        first = DK_SEEN_MOMENT;
        last = DK_SEEN_SHORT_YEAR;
    }
    if (count_between(evidence, first, last) * 2 < values)
        return NULL;
    const DkSighting *stray = NULL;
    for (size_t form = 0; form < DK_SEEN_FORMS; form++) {
        const DkSighting *sighting = &evidence->seen[form];
        if ((form < first || form > last) && sighting->count &&
            (!stray || sighting->line < stray->line))
            stray = sighting;
    }
    return stray;
}

typedef struct {
    const DkQuestion *question;
    const DkSource *source;
    const char *remedy;
} Refusal;

static bool refuse(const Refusal *refusal, const DkSighting *sighting, const char *why,
                   const DkSighting *opposite, GError **error)
{
    g_autofree char *place = dk_source_place(refusal->source, sighting->line);
    dk_fail(error, "%s: column \"%s\": \"%s\" %s", place, refusal->question->name, sighting->text,
            why);
    if (opposite) {
        int64_t line = opposite->line;
        const char *file = dk_source_locate(refusal->source, &line);
        bool is_part = file != refusal->source->name;
        dk_error_append(error, ", but \"%s\" on line %" PRId64 "%s%s does not", opposite->text,
                        line, is_part ? " of " : "", is_part ? file : "");
    }
    dk_error_append(error, "; %s", refusal->remedy);
    if (refusal->question->kind == DK_NULL)
        dk_error_append(error, ", or keep it as text with --types %s=text",
                        refusal->question->name);
    return false;
}

static bool settle_mark(const DkSighting *seen, const Refusal *refusal, bool points_are_suspect,
                        DkSpelling *spelling, GError **error)
{
    const DkSighting *point = &seen[DK_SEEN_POINT];
    const DkSighting *comma = &seen[DK_SEEN_COMMA];
    spelling->decimal_comma = comma->count > 0 || refusal->question->decimal_mark == ',';
    if (point->count && comma->count)
        return refuse(refusal, comma, "takes the comma as its decimal mark", point, error);
    const DkSighting *open = &seen[DK_SEEN_MAYBE_COMMA];
    if (!open->count && points_are_suspect)
        open = &seen[DK_SEEN_MAYBE_POINT];
    if (open->count && !point->count && !comma->count)
        return refuse(refusal, open, "may have a decimal mark or a thousands mark", NULL, error);
    return true;
}

static bool settle_order(const DkSighting *seen, const Refusal *refusal, DkSpelling *spelling,
                         GError **error)
{
    const DkSighting *day = &seen[DK_SEEN_DAY_FIRST];
    const DkSighting *month = &seen[DK_SEEN_MONTH_FIRST];
    if (seen[DK_SEEN_PATTERN].count)
        return true; /* the user has said how this column is written */
    if (seen[DK_SEEN_SHORT_YEAR].count) {
        return refuse(refusal, &seen[DK_SEEN_SHORT_YEAR], "has a two-digit year (%y)", NULL, error);
    }
    if (day->count && month->count)
        return refuse(refusal, day, "has the day first", month, error);
    if (seen[DK_SEEN_EITHER_FIRST].count && !day->count && !month->count) {
        return refuse(refusal, &seen[DK_SEEN_EITHER_FIRST], "may have the day or the month first",
                      NULL, error);
    }
    spelling->day_order = month->count ? DK_ORDER_MONTH_FIRST : DK_ORDER_DAY_FIRST;
    spelling->shows_order = day->count || month->count;
    return true;
}

static void explain_units(const DkEvidence *evidence, const DkQuestion *question,
                          const DkSource *source)
{
    if (evidence->with_unit.count * 2 <= count_between(evidence, DK_SEEN_INTEGER, DK_SEEN_STRAY))
        return;
    g_autofree char *place = dk_source_place(source, evidence->with_unit.line);
    dk_log(DK_LOG_WARNING,
           "%s: values such as \"%s\" make the column \"%s\" text; --types '%s=decimal' %s", place,
           evidence->with_unit.text, question->name, question->name,
           evidence->unit == '%' ? "would read 5% as 0.05" : "would read them as plain numbers");
}

bool dk_evidence_settle(const DkEvidence *evidence, const DkQuestion *question, DkKind kind,
                        bool commas_elsewhere, const DkSource *source, DkSpelling *spelling,
                        GError **error)
{
    *spelling = (DkSpelling){.patterns = question->patterns};
    if (kind == DK_TEXT && question->kind == DK_NULL)
        explain_units(evidence, question, source);
    if (dk_kind_is_number(kind) && evidence->with_other_unit.count) {
        g_autofree char *why =
            g_strdup_printf("has another sign than \"%s\"", evidence->with_unit.text);
        return refuse(&(Refusal){question, source, "amounts in different units must stay text"},
                      &evidence->with_other_unit, why, NULL, error);
    }
    if (dk_kind_is_number(kind)) {
        Refusal refusal = {question, source, "say which with --decimal-mark . or --decimal-mark ,"};
        /* 1.000 in an integer column, or beside decimal commas, is likely a thousand. */
        return settle_mark(evidence->seen, &refusal, commas_elsewhere || kind == DK_INTEGER,
                           spelling, error);
    }
    Refusal refusal = {question, source, "give the form with --date-format, such as %d/%m/%Y"};
    return !dk_kind_is_time(kind) || settle_order(evidence->seen, &refusal, spelling, error);
}
