#include "steps/scd/memory.h"

#include "format/csv_scanner.h"
#include "format/csv_writer.h"

enum {
    MEMBER,
    EVENTS,
    LONGEST_NAME = 120,
    LONGEST_TABLE_NAME = 48,
};

/* The first field of each line. */
static const char names_tag[] = "columns";
static const char first_tag[] = "first";
static const char row_tag[] = "row";
static const char deletion_tag[] = "delete";

struct DkMemory {
    const DkDimension *dimension;
    DkDb *db;
    DkTable *table;
    bool was_empty;
    DkIndexes kept; /* the columns whose values are remembered */
    DkKind kind;    /* of the times */
    DkBuffer text;
    DkCsvScanner scanner;
    DkArena *arena;
    GHashTable *awaited;
};

static char *label_for(const DkTable *dimension)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, dimension->name, -1);
    bool is_long = strlen(dimension->name) > LONGEST_TABLE_NAME;
    g_autofree char *name = is_long ? g_strdup_printf("dimkit_log_%.16s", digest)
                                    : g_strconcat("dimkit_log_", dimension->name, NULL);
    return dk_label_beside(dimension->label, name);
}

static bool prepare_table(DkMemory *memory, GError **error)
{
    DkTarget *target = memory->dimension->target;
    bool has_members = false;
    /* It is trusted only where dimkit's state vouches for it, so not after the dimension was
     * dropped. */
    memory->was_empty = !memory->table->exists || !dk_state_get(target->state, "log", NULL);
    if (!dk_step_writes(target->step))
        return true;
    if (!memory->table->exists) {
        g_auto(DkTableDesign) design = {0};
        dk_schema_add(&design.columns, "member", (DkType){.kind = DK_TEXT, .length = LONGEST_NAME});
        dk_schema_add(&design.columns, "events", (DkType){.kind = DK_TEXT, .length = INT32_MAX});
        /* On SQLite, only an index can wait for the rows. */
        dk_indexes_add(memory->db->dialect == &dk_sqlite_dialect ? &design.unique_index
                                                                 : &design.primary_key,
                       MEMBER);
        if (!dk_target_prepare_ddl(target, error) ||
            !dk_table_create(memory->db, memory->table, &design, false, error))
            return false;
    } else if (memory->was_empty &&
               !dk_table_has_rows(memory->db, memory->table, 1, &has_members, error)) {
        return false;
    }
    return (!has_members || dk_table_delete(memory->db, memory->table, NULL, error)) &&
           dk_state_set(target->state, "log", NULL, memory->table->name, error);
}

DkMemory *dk_memory_open(const DkDimension *dimension, GError **error)
{
    const DkTarget *target = dimension->target;
    const DkHistoryRules *rules = &dimension->rules;
    g_autoptr(DkMemory) memory = g_new(DkMemory, 1);
    g_autofree char *label = label_for(target->table);
    *memory =
        (DkMemory){dimension, target->step->db, dk_table_describe(target->step->db, label, error),
                   .kind = target->table->columns.columns[rules->valid_from].type.kind,
                   .scanner.syntax = {',', true, false}};
    for (size_t i = 0; i < rules->attribute_count; i++) {
        if (rules->attributes[i].role == DK_TYPE3 || rules->attributes[i].role == DK_TYPE1_CURRENT)
            dk_indexes_add(&memory->kept, rules->attributes[i].column);
    }
    return memory->table && prepare_table(memory, error) ? g_steal_pointer(&memory) : NULL;
}

void dk_memory_free(DkMemory *memory)
{
    if (!memory)
        return;
    dk_table_free(memory->table);
    dk_indexes_clear(&memory->kept);
    dk_buffer_clear(&memory->text);
    dk_csv_scanner_clear(&memory->scanner);
    g_free(memory);
}

static DkValue take_text(DkMemory *memory, size_t length, DkArena *arena)
{
    memory->text.length = 0;
    return dk_bytes(DK_TEXT, dk_arena_copy(arena, memory->text.data, length), length);
}

void dk_memory_name(DkMemory *memory, const DkValue *row, DkRecollection *entry, DkArena *arena)
{
    const DkIndexes *key = &memory->dimension->target->key;
    DkValue *parts = dk_arena_alloc(arena, key->count * sizeof *parts);
    for (size_t i = 0; i < key->count; i++)
        parts[i] = dk_value_canonical(row[key->items[i]]);
    dk_csv_append_row(&memory->text, parts, key->count);
    size_t length = memory->text.length - 1;
    bool is_plain = length <= LONGEST_NAME && (key->count > 1 || parts->kind != DK_NULL);
    for (size_t i = 0; i < length; i++)
        is_plain &= g_ascii_isgraph(memory->text.data[i]);
    if (!is_plain) {
        g_autofree char *digest =
            g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)memory->text.data,
                                        length + (parts->kind == DK_NULL));
        memory->text.length = 0;
        dk_buffer_append(&memory->text, "sha256 ", strlen("sha256 "));
        dk_buffer_append(&memory->text, digest, strlen(digest));
        length = memory->text.length;
    }
    *entry = (DkRecollection){.name = take_text(memory, length, arena)};
}

void dk_memory_distrust_emptiness(DkMemory *memory)
{
    memory->was_empty = !memory->table->exists;
}

static bool take_entry(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    DkMemory *memory = context;
    g_autofree char *name = dk_value_to_string(&row[MEMBER]);
    DkRecollection *entry = g_hash_table_lookup(memory->awaited, name);
    if (entry) {
        entry->row = dk_row_copy(row, width, memory->arena);
        entry->before = entry->after = entry->row[EVENTS];
    }
    return true;
}

bool dk_memory_recall(DkMemory *memory, DkRecollection *entries, size_t count, DkArena *arena,
                      GError **error)
{
    const DkTable *table = memory->table;
    if (memory->was_empty)
        return true;
    g_autoptr(GHashTable) awaited = memory->awaited =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    DkValue *names = dk_arena_alloc(arena, count * sizeof *names);
    for (size_t i = 0; i < count; i++) {
        names[i] = entries[i].name;
        g_hash_table_insert(awaited, dk_value_to_string(&names[i]), &entries[i]);
    }
    g_auto(DkSchema) select = {0};
    dk_table_select_rows(table, NULL, &select);
    memory->arena = arena;
    return dk_db_scan(memory->db,
                      &(DkScan){table, &select, NULL, &(DkSchema){select.columns, 1}, names, count,
                                .on_row = take_entry, .context = memory},
                      error);
}

size_t dk_memory_count(const DkRecollection *entry)
{
    size_t count = 0;
    for (size_t i = 0; i < entry->before.length; i++)
        count += entry->before.text[i] == '\n';
    return count;
}

/* A value is written after an equals sign, so that an empty field is NULL. */
static DkValue *decode_values(const DkMemory *memory, const DkValue *cells,
                              const DkIndexes *columns, DkArena *arena)
{
    const DkSchema *schema = &memory->dimension->target->table->columns;
    DkValue *row =
        memset(dk_arena_alloc(arena, schema->count * sizeof *row), 0, schema->count * sizeof *row);
    for (size_t i = 0; i < columns->count; i++) {
        int column = columns->items[i];
        if (column < 0 || cells[i].kind == DK_NULL)
            continue;
        row[column] = dk_bytes(DK_TEXT, cells[i].text + 1, cells[i].length - 1);
        dk_convert_stored(&schema->columns[column].type, &row[column], arena);
    }
    return row;
}

void dk_memory_decode(DkMemory *memory, const DkRecollection *entry, DkMember *member,
                      DkArena *arena)
{
    const DkSchema *schema = &memory->dimension->target->table->columns;
    size_t width = schema->count + 2;
    if (entry->before.kind == DK_NULL)
        return;
    DkValue *cells = dk_arena_alloc(arena, width * sizeof *cells);
    g_auto(DkIndexes) columns = {0};
    DkCsvRecord record;
    dk_csv_scanner_start(&memory->scanner, entry->before.text, entry->before.length, true, 1,
                         arena);
    while (dk_csv_scan(&memory->scanner, cells, width, &record) == DK_CSV_RECORD) {
        if (dk_value_is(cells, names_tag)) {
            for (size_t i = 1; i < MIN(record.field_count, width - 1); i++) {
                g_autofree char *name = dk_value_to_string(&cells[i]);
                dk_indexes_add(&columns, name ? dk_schema_find(schema, name) : -1);
            }
            continue;
        }
        dk_convert_stored(&(DkType){.kind = memory->kind}, &cells[1], arena);
        if (cells[1].kind != memory->kind)
            continue;
        if (dk_value_is(cells, first_tag)) {
            member->has_first_time = true;
            member->first_time = cells[1].integer;
            continue;
        }
        /* Values serve only while the columns' roles are as they were. */
        bool has_values = record.field_count > 2 && columns.count == memory->kept.count;
        for (size_t i = 0; has_values && i < columns.count; i++)
            has_values = dk_indexes_contain(&memory->kept, columns.items[i]);
        member->events[member->event_count++] = (DkEvent){
            cells[1].integer, DK_EVENT_REMEMBERED, dk_value_is(cells, deletion_tag),
            .own_values = has_values ? decode_values(memory, cells + 2, &columns, arena) : NULL};
    }
}

static void encode_event(DkMemory *memory, const DkEvent *event, DkValue *cells, DkArena *arena)
{
    size_t count = event->is_deletion ? 0 : memory->kept.count;
    cells[0] = dk_string(event->is_deletion ? deletion_tag : row_tag);
    cells[1] = dk_whole(memory->kind, event->time);
    for (size_t i = 0; i < count; i++) {
        const DkValue *value =
            (event->own_values ? event->own_values : event->values) + memory->kept.items[i];
        g_auto(DkBuffer) text = {0};
        dk_buffer_append_byte(&text, '=');
        dk_value_format(value, &text);
        cells[2 + i] =
            value->kind == DK_NULL
                ? dk_null()
                : dk_bytes(DK_TEXT, dk_arena_copy(arena, text.data, text.length), text.length);
    }
    dk_csv_append_row(&memory->text, cells, 2 + count);
}

void dk_memory_encode(DkMemory *memory, const DkMember *member, DkRecollection *entry,
                      DkArena *arena)
{
    const DkHistoryRules *rules = &memory->dimension->rules;
    DkValue *cells = dk_arena_alloc(arena, (memory->kept.count + 2) * sizeof *cells);
    cells[0] = dk_string(names_tag);
    for (size_t i = 0; i < memory->kept.count; i++)
        cells[1 + i] = dk_string(
            memory->dimension->target->table->columns.columns[memory->kept.items[i]].name);
    if (memory->kept.count > 0)
        dk_csv_append_row(&memory->text, cells, 1 + memory->kept.count);
    bool is_first = rules->first_valid_from.kind != DK_NULL;
    for (const DkEvent *event = member->events; event < member->events + member->event_count;
         event++) {
        if (is_first && !event->is_deletion && !event->is_implied)
            dk_csv_append_row(
                &memory->text,
                (DkValue[]){dk_string(first_tag), dk_whole(memory->kind, event->time)}, 2);
        is_first &= event->is_deletion;
        bool has_own_values =
            memory->kept.count > 0 && !event->is_deletion && event->origin != DK_EVENT_STORED;
        if (!event->is_implied || has_own_values)
            encode_event(memory, event, cells, arena);
    }
    entry->after = memory->text.length ? take_text(memory, memory->text.length, arena) : dk_null();
}

bool dk_memory_store(DkMemory *memory, DkRecollection *entries, size_t count, DkArena *arena,
                     GError **error)
{
    static int columns[] = {MEMBER, EVENTS};
    const DkShape shapes[] = {{DK_DELETE, memory->table, {0}},
                              {DK_UPDATE, memory->table, {columns + EVENTS, 1}},
                              {DK_INSERT, memory->table, {columns, 2}}};
    DkValue **rows = dk_arena_alloc(arena, count * sizeof(DkValue *));
    for (size_t kind = 0;
         kind < G_N_ELEMENTS(shapes) && dk_step_writes(memory->dimension->target->step); kind++) {
        size_t chosen = 0;
        for (DkRecollection *entry = entries; entry < entries + count; entry++) {
            DkWriteKind needed = entry->after.kind == DK_NULL ? DK_DELETE : DK_UPDATE;
            if ((entry->before.kind == DK_NULL ? DK_INSERT : needed) != kind ||
                dk_value_equal(&entry->before, &entry->after))
                continue;
            DkValue *row = rows[chosen++] =
                entry->row ? entry->row : dk_arena_alloc(arena, 2 * sizeof *row);
            row[MEMBER] = entry->name;
            row[EVENTS] = entry->after;
        }
        if (chosen > 0 && !dk_db_write(memory->db, &shapes[kind], rows, chosen, error))
            return dk_fail_within(error, "cannot write %s: ", memory->table->label);
    }
    return true;
}

bool dk_memory_finish(DkMemory *memory, GError **error)
{
    return dk_table_finish(memory->db, memory->table, error);
}
