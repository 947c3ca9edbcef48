-- Trino, on Iceberg tables. The sections are explained in ansi.sql and sets.sql.

-- name: begin

-- name: begin_reading

-- name: savepoint

-- name: release

-- name: undo

-- name: create_index

-- name: add_column
ALTER TABLE {table} ADD COLUMN {definition}

-- name: count_up_to
SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {rows})

-- name: has_schema
SELECT 1 FROM information_schema.schemata WHERE schema_name = {'schema'}

-- name: columns
-- Of several tables, each row with its table's name first.
SELECT table_name, column_name, data_type, if(is_nullable = 'NO', 1, 0), 0, 0, NULL, 0
FROM information_schema.columns
WHERE table_schema = {'schema'} AND table_name IN ({names})
ORDER BY ordinal_position

-- name: snapshot
-- {table} is one of Iceberg's metadata tables, here and in the next two.
SELECT coalesce(max(snapshot_id), 0) FROM {table} WHERE name = 'main'

-- name: next_snapshot
SELECT snapshot_id FROM {table} WHERE coalesce(parent_id, 0) = {snapshot} ORDER BY committed_at

-- name: is_unchanged
if((SELECT coalesce(max(snapshot_id), 0) FROM {table} WHERE name = 'main') = {snapshot},
  TRUE, fail({'message'}))

-- name: sent_rows
SELECT dk_cells FROM UNNEST(CAST(json_parse('[{rows}]') AS array(array(varchar)))) sent (dk_cells)

-- name: sent_edits
SELECT CAST(dk_cells[1] AS integer) AS dk_edit, dk_cells FROM ({rows})

-- name: sent_value
CAST({cell} AS {type})

-- name: sent_binary
from_hex({cell})

-- name: sent_json
CAST(json_parse({cell}) AS {type})

-- name: append
INSERT INTO {table} ({columns}) SELECT {values} FROM ({rows}) s

-- name: merge
MERGE INTO {table} t
USING (SELECT * FROM ({rows}) s WHERE {where}) s
ON {on}{clauses}

-- name: merge_replacing
-- One row of NULLs matches all the rows that go.
MERGE INTO {table} t
USING (SELECT * FROM (
  SELECT * FROM ({rows})
  UNION ALL
  SELECT edits.* FROM (VALUES 1) LEFT JOIN (SELECT * FROM ({rows}) WHERE FALSE) edits ON TRUE
) s WHERE {where}) s
ON coalesce(s.dk_edit, -1) = if({replaced}, -1)
WHEN MATCHED THEN DELETE{clauses}

-- name: merge_delete
WHEN MATCHED AND s.dk_edit = {edit} THEN DELETE

-- name: merge_update
WHEN MATCHED AND s.dk_edit = {edit} THEN UPDATE SET {values}

-- name: merge_insert
WHEN NOT MATCHED AND s.dk_edit = {edit} THEN INSERT ({columns}) VALUES ({values})

-- name: no_edits
SELECT 0 AS dk_edit WHERE FALSE

-- name: create_work_table
CREATE TABLE {table} AS
{rows}

-- name: add_to_work_table
INSERT INTO {table} {rows}

-- name: drop_work_table
DROP TABLE IF EXISTS {table}

-- name: old_work_tables
SELECT table_name FROM information_schema.tables
WHERE table_schema = current_schema AND regexp_like(table_name, '^dimkit_work_\d+_[0-9a-f]+$')
  AND table_name < 'dimkit_work_' || date_format(current_date - INTERVAL '7' DAY, '%Y%m%d')

-- name: line
-- Numbering would bring all rows to one node, and in no order that means anything.
0

-- name: row_identity
uuid()

-- name: insert_order

-- name: storable
CAST({value} AS {type})

-- name: storable_json
json_format({value})

-- name: to_instant
with_timezone({value}, 'UTC')

-- name: from_instant
CAST({value} AT TIME ZONE 'UTC' AS timestamp(6))

-- name: decimal_misfit
{value} IS NOT NULL AND try_cast({value} AS {type}) IS NULL

-- name: decimal_inexact
try_cast({value} AS {type}) IS DISTINCT FROM {value}

-- name: md5
lower(to_hex(md5(to_utf8({value}))))
