-- SQLite. The sections are explained in ansi.sql.

-- name: session
PRAGMA foreign_keys = ON

-- name: begin
-- The whole file is locked from the start, so two runs take turns.
BEGIN IMMEDIATE

-- name: begin_reading
BEGIN

-- name: schema
SELECT coalesce({'schema'}, 'main')

-- name: table
SELECT t.schema, t.name,
  t.type = 'view' OR t.schema <> 'main' OR EXISTS (
    SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name = t.name COLLATE NOCASE),
  EXISTS (SELECT 1 FROM sqlite_master WHERE name = t.name AND sql LIKE '%on%conflict%'),
  CASE WHEN t.type <> 'view' AND NOT t.wr THEN (
    SELECT column1 || ':integer' FROM (VALUES ('rowid'), ('_rowid_'), ('oid'))
    WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(t.name, t.schema))) END,
  NULL,
  CASE WHEN (SELECT journal_mode FROM pragma_journal_mode) = 'off'
    THEN 'with journal_mode = off, a failed step could not be rolled back' END
FROM pragma_table_list t
WHERE t.name = {'name'} COLLATE NOCASE AND t.schema = coalesce({'schema'}, t.schema) COLLATE NOCASE
ORDER BY t.schema <> 'temp', t.schema <> 'main'

-- name: columns
SELECT c.name, c.type, c."notnull", c.dflt_value IS NOT NULL, c.hidden <> 0,
  CASE WHEN c.pk AND EXISTS (
    SELECT 1 FROM sqlite_master WHERE name = {'name'} AND sql LIKE '%autoincrement%')
    THEN {'name'} END,
  c.pk
FROM pragma_table_xinfo({'name'}, {'schema'}) c
ORDER BY c.cid

-- name: references
SELECT t.name, t.name = {'name'},
  CASE WHEN k.on_delete NOT IN ('NO ACTION', 'RESTRICT') THEN
    printf('(%s) IN (SELECT %s FROM "%w"."%w")',
      group_concat(printf('"%w"', coalesce(k."to", (
        SELECT name FROM pragma_table_info({'name'}, {'schema'}) WHERE pk = k.seq + 1)))),
      group_concat(printf('"%w"', k."from")), t.schema, t.name) END
FROM pragma_table_list t, pragma_foreign_key_list(t.name, t.schema) k
WHERE t.schema = {'schema'} AND t.type = 'table' AND k."table" = {'name'} COLLATE NOCASE
GROUP BY t.name, k.id

-- name: indexes
SELECT index_name, name FROM (
  SELECT i.name AS index_name, c.name, c.seqno AS place
  FROM pragma_index_list({'name'}, {'schema'}) i, pragma_index_info(i.name, {'schema'}) c
  WHERE NOT i.partial
  UNION ALL
  SELECT '', name, pk FROM pragma_table_info({'name'}, {'schema'}) WHERE pk)
ORDER BY index_name, place

-- name: count_up_to
SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {rows}) some_rows

-- name: sequence_position
SELECT seq FROM sqlite_sequence WHERE name = {'sequence'}

-- name: create_key_table
CREATE TABLE {table} ({body}
) WITHOUT ROWID

-- name: create_index
CREATE {unique} INDEX {schema}.{index} ON {name} ({columns})

-- name: equals_text
{column} = {value} COLLATE BINARY

-- name: compare_time
-- The plus keeps SQLite from trying to read both sides as numbers, on every row.
+{column} {relation} {value}

-- name: since
-- Times are text here, in any spelling and with any offset. Only plain ones can be left out.
NOT ({column} < {day} AND {column} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-*')

-- name: exact_value
-- Its ODBC driver gives every value as text, and a float with only 15 digits.
quote({column})

-- name: middle
-- The row address that halves a large table.
SELECT low / 2 + high / 2
FROM (SELECT (SELECT min({address}) FROM {table}) AS low, (SELECT max({address}) FROM {table}) AS high)
WHERE high - 50000 > low AND low >= 0

-- name: estimate_rows
-- This reads only the pages of the smallest index.
SELECT count(*) FROM {table}

-- name: stops_cleanly
-- Whether INSERT OR FAIL covers every way in which the table refuses a row, and leaves it in order.
-- It does not cover foreign keys or STRICT types, and would not record an AUTOINCREMENT.
SELECT t.type = 'table' AND NOT t.strict AND m.sql NOT LIKE '%autoincrement%'
  AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name, 'main'))
  AND NOT EXISTS (SELECT 1 FROM sqlite_temp_master WHERE type = 'trigger')
FROM pragma_table_list t JOIN sqlite_master m ON m.name = t.name AND m.type = 'table'
WHERE t.schema = 'main' AND t.name = {'name'}
