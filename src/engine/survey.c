#include "engine/survey.h"

#include "base/log.h"
#include "row/evidence.h"

typedef struct {
    DkField *field;
    DkQuestion question;
    DkEvidence evidence;
} Inquiry;

typedef struct {
    DkFeed *feed;
    Inquiry *inquiries;
    size_t count;
} Survey;

/* Takes COLUMN= off the front of an option's value, and returns the column or NULL. */
static char *take_column(const char **text)
{
    const char *equals = strchr(*text, '=');
    if (!equals || strcspn(*text, "%") < (size_t)(equals - *text))
        return NULL;
    return dk_pair_split(*text, text);
}

/* Commas separate patterns only where each part is one: `%b %d, %Y` is a single pattern. */
static GStrv split_patterns(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        if (!dk_pattern_check(g_strstrip(*part), NULL))
            return g_strdupv((char *[]){(char *)text, NULL});
    }
    return g_steal_pointer(&parts);
}

bool dk_check_date_format(const char *text, GError **error)
{
    g_free(take_column(&text));
    return dk_pattern_check(text, error);
}

static char mark_named(const char *text)
{
    if (g_str_equal(text, ",") || g_str_equal(text, "comma"))
        return ',';
    return g_str_equal(text, ".") || g_str_equal(text, "point") ? '.' : '\0';
}

bool dk_check_decimal_mark(const char *text, GError **error)
{
    g_free(take_column(&text));
    return mark_named(text) || dk_usage(error, "\"%s\" is neither . nor ,", text);
}

/* The option's values that concern a field: its own if it has any, or else those for all. */
static GPtrArray *values_for(const DkFeed *feed, const DkField *field, const char *option,
                             GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    const char *const *item = dk_option_list(feed->options, option);
    for (; item && *item; item++) {
        const char *value = *item;
        g_autofree char *column = take_column(&value);
        const DkField *named = column ? dk_feed_require(feed, column, option, error) : NULL;
        if (column && !named)
            return NULL;
        if (!named || named->cell == field->cell)
            g_ptr_array_add(named ? own : common, (char *)value);
    }
    return own->len ? g_steal_pointer(&own) : g_steal_pointer(&common);
}

static bool pose_question(const DkFeed *feed, DkField *field, DkQuestion *question, GError **error)
{
    g_autoptr(GPtrArray) formats = values_for(feed, field, "date-format", error);
    g_autoptr(GPtrArray) marks = formats ? values_for(feed, field, "decimal-mark", error) : NULL;
    if (!marks)
        return false;
    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
    for (size_t i = 0; i < formats->len; i++) {
        g_auto(GStrv) parts = split_patterns(formats->pdata[i]);
        g_strv_builder_addv(patterns, (const char **)parts);
    }
    if (formats->len > 0 && !field->patterns)
        field->patterns = g_strv_builder_end(patterns);
    question->name = field->name;
    question->patterns = (const char *const *)field->patterns;
    question->decimal_mark = (char)(marks->len ? mark_named(marks->pdata[0]) : 0);
    field->spelling = (DkSpelling){.patterns = question->patterns};
    return true;
}

/* Whether the field's text must be looked at, and as what kind. */
static bool is_in_question(const DkFeed *feed, const DkField *field, DkKind *kind)
{
    bool declared_other = field->declared && field->type.kind != DK_TEXT;
    *kind = declared_other ? field->type.kind : field->destination.kind;
    if (*kind == DK_NULL)
        return field->type.kind == DK_NULL;
    DkKind own = feed->source->schema.columns[field->cell].type.kind;
    return own == DK_TEXT && (dk_kind_is_number(*kind) || dk_kind_is_time(*kind));
}

static void gather(const void *context, DkParcel *parcel)
{
    const Survey *survey = context;
    DkEvidence *evidence = dk_buffer_extend(&parcel->results, survey->count * sizeof *evidence);
    memset(evidence, 0, parcel->results.length);
    for (size_t i = 0; i < survey->count; i++) {
        const Inquiry *inquiry = &survey->inquiries[i];
        dk_evidence_gather(&evidence[i], &inquiry->question, &parcel->batch, inquiry->field->cell);
    }
}

static bool merge(void *context, DkParcel *parcel, GError **error G_GNUC_UNUSED)
{
    Survey *survey = context;
    for (size_t i = 0; i < survey->count; i++) {
        dk_evidence_merge(&survey->inquiries[i].evidence,
                          &dk_buffer_items(&parcel->results, DkEvidence)[i]);
    }
    survey->feed->row_count = parcel->batch.first_position + (int64_t)parcel->batch.rows;
    return true;
}

static DkKind infer(const DkFeed *feed, const Inquiry *inquiry)
{
    DkKind kind = dk_evidence_kind(&inquiry->evidence);
    const DkSighting *stray = kind == DK_TEXT ? dk_evidence_stray(&inquiry->evidence) : NULL;
    inquiry->field->has_stray = stray != NULL;
    if (stray && !inquiry->field->is_view) {
        g_autofree char *place = dk_source_place(feed->source, stray->line);
        dk_log(DK_LOG_WARNING,
               "%s: \"%s\" makes the column \"%s\" text, though most of its values are numbers or "
               "dates; --null or --types would settle it",
               place, stray->text, inquiry->field->name);
    }
    inquiry->field->type = (DkType){.kind = kind};
    return kind;
}

static bool conclude(const Survey *survey, GError **error)
{
    bool has_commas = false;
    for (size_t i = 0; i < survey->count; i++) {
        const Inquiry *inquiry = &survey->inquiries[i];
        has_commas |= inquiry->evidence.seen[DK_SEEN_COMMA].count > 0 &&
                      !inquiry->question.decimal_mark &&
                      dk_kind_is_number(dk_evidence_kind(&inquiry->evidence));
    }
    for (const Inquiry *inquiry = survey->inquiries; inquiry < survey->inquiries + survey->count;
         inquiry++) {
        DkKind kind =
            inquiry->question.kind ? inquiry->question.kind : infer(survey->feed, inquiry);
        if (!dk_evidence_settle(&inquiry->evidence, &inquiry->question, kind, has_commas,
                                survey->feed->source, &inquiry->field->spelling, error))
            return false;
    }
    return true;
}

bool dk_survey(DkFeed *feed, int threads, GError **error)
{
    g_autofree Inquiry *inquiries = g_new0(Inquiry, feed->field_count + 1);
    Survey survey = {feed, inquiries, 0};
    for (DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        Inquiry *inquiry = &inquiries[survey.count];
        inquiry->field = field;
        if (field->settled || !field->in_use)
            continue;
        if (!pose_question(feed, field, &inquiry->question, error))
            return false;
        survey.count += is_in_question(feed, field, &inquiry->question.kind);
    }
    DkPass pass = {feed->source,   threads,       .activity = "surveying",
                   .work = gather, .take = merge, .context = &survey};
    bool reads = (survey.count > 0 || (feed->needs_count && !feed->row_count)) &&
                 feed->step->run->mode != DK_RUN_CHECK;
    if ((reads && !dk_pass_run(&pass, error)) || !conclude(&survey, error))
        return false;
    for (DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->settled || !field->in_use)
            continue;
        field->settled = true;
        dk_feed_bind(feed, field, field->slot,
                     field->destination.kind ? &field->destination : &field->type);
    }
    return true;
}

typedef struct {
    DkFeed *feed;
    const DkPass *pass;
    int64_t resume_at; /* or -1 while nothing calls for the survey */
} Gamble;

static void work_unsurveyed(const void *context, DkParcel *parcel)
{
    const DkPass *pass = ((const Gamble *)context)->pass;
    pass->work(pass->context, parcel);
}

static void order_unsurveyed(void *context, DkParcel *parcel)
{
    const DkPass *pass = ((const Gamble *)context)->pass;
    pass->in_order(pass->context, parcel);
}

static bool take_unsurveyed(void *context, DkParcel *parcel, GError **error)
{
    Gamble *gamble = context;
    if (parcel->faults.length == 0 && !parcel->output.needs_survey && !gamble->feed->needs_count)
        return gamble->pass->take(gamble->pass->context, parcel, error);
    gamble->resume_at = parcel->batch.first_position;
    return false;
}

bool dk_survey_pass(DkFeed *feed, DkPass pass, GError **error)
{
    const DkOptions *options = feed->options;
    if (!feed->row_count && !dk_option_given(options, "date-format") &&
        !dk_option_given(options, "decimal-mark")) {
        Gamble gamble = {feed, &pass, -1};
        DkPass first = pass;
        first.work = work_unsurveyed;
        first.in_order = pass.in_order ? order_unsurveyed : NULL;
        first.take = take_unsurveyed;
        first.context = &gamble;
        bool done = dk_pass_run(&first, error);
        if (gamble.resume_at < 0)
            return done;
        pass.start = gamble.resume_at;
    }
    feed->needs_count = true;
    if (!dk_survey(feed, pass.threads, error))
        return false;
    pass.total_rows = feed->row_count;
    return dk_pass_run(&pass, error);
}
