-- PostgreSQL. The sections are explained in ansi.sql.

-- name: session
SELECT pg_catalog.set_config(name, value, false)
FROM (VALUES
  ('client_encoding', 'UTF8'), ('DateStyle', 'ISO, YMD'), ('TimeZone', 'UTC'),
  ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),
  ('lc_monetary', 'C'), ('standard_conforming_strings', 'on'), ('array_nulls', 'on'),
  ('synchronize_seqscans', 'off'), ('jit', 'off')) AS setting (name, value)

-- name: ping
SELECT 1

-- name: begin
-- A stricter level would fix the snapshot before the table's lock is had.
BEGIN ISOLATION LEVEL READ COMMITTED

-- name: begin_reading
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY

-- name: schema
SELECT coalesce(
  (SELECT nspname FROM pg_namespace WHERE lower(nspname) = lower({'schema'})
   ORDER BY nspname = {'schema'} DESC LIMIT 1),
  {'schema'}, current_schema())

-- name: table
-- A trigger can move a row, and a ctid is unique only within one partition, so such tables are
-- reached by their primary key where they have one.
SELECT n.nspname, c.relname, (x.has_triggers OR c.relhasrules)::int,
  (c.relkind = 'v' OR c.relhasrules OR c.relrowsecurity)::int,
  CASE
    WHEN c.relkind NOT IN ('r', 'p') THEN NULL
    WHEN c.relkind = 'r' AND NOT c.relhassubclass AND NOT (x.has_triggers AND x.has_key)
      THEN 'ctid:tid'
    WHEN NOT x.has_key OR (c.relkind = 'r' AND c.relhassubclass) THEN 'tableoid:oid,ctid:tid'
  END,
  (SELECT string_agg(format('%I.%I', n.nspname, conname), ', ') FROM pg_constraint
   WHERE conrelid = c.oid AND condeferred),
  CASE WHEN c.relkind = 'm' THEN 'it is a materialized view' END
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (SELECT
  EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal) AS has_triggers,
  EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary) AS has_key) x
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(c.relname) = lower({'name'})
  AND coalesce(lower(n.nspname) = lower({'schema'}), pg_table_is_visible(c.oid))
ORDER BY c.relname = {'name'} DESC, n.nspname = {'schema'} DESC, c.relname DESC

-- name: columns
-- A domain is described by the type under it; + marks a type that is not built in.
WITH RECURSIVE typed (attnum, type, modifier) AS (
  SELECT attnum, atttypid, atttypmod FROM pg_attribute
  WHERE attrelid = {'table'}::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, typbasetype, typtypmod FROM typed JOIN pg_type t ON t.oid = type AND typtype = 'd')
SELECT a.attname,
  CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN '' ELSE '+' END
    || format_type(type, modifier),
  a.attnotnull::int, (a.atthasdef OR a.attidentity <> '')::int, (a.attgenerated <> '')::int,
  CASE WHEN t.typcategory = 'N' THEN coalesce(
    pg_get_serial_sequence({'table'}, a.attname),
    (SELECT min(d.refobjid::regclass::text) FROM pg_attrdef f
     JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid
     JOIN pg_sequence s ON s.seqrelid = d.refobjid
     WHERE f.adrelid = a.attrelid AND f.adnum = a.attnum)) END,
  (SELECT array_position(conkey, a.attnum) FROM pg_constraint
   WHERE conrelid = a.attrelid AND contype = 'p')
FROM typed
JOIN pg_type t ON t.oid = type AND typtype <> 'd'
JOIN pg_attribute a ON a.attrelid = {'table'}::regclass AND a.attnum = typed.attnum
ORDER BY a.attnum

-- name: type_names
SELECT CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN '' ELSE '+' END
  || format_type(type, modifier)
FROM (VALUES {types}) AS result (place, type, modifier) JOIN pg_type t ON t.oid = type
ORDER BY place

-- name: references
SELECT k.conrelid::regclass::text, (k.conrelid = k.confrelid)::int,
  CASE WHEN k.confdeltype IN ('c', 'n', 'd') THEN format('(%s) IN (SELECT %s FROM %s)',
    (SELECT string_agg(quote_ident(attname), ', ' ORDER BY array_position(k.confkey, attnum))
     FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey)),
    (SELECT string_agg(quote_ident(attname), ', ' ORDER BY array_position(k.conkey, attnum))
     FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)),
    k.conrelid::regclass) END
FROM pg_constraint k
WHERE k.contype = 'f' AND k.confrelid = {'table'}::regclass

-- name: indexes
SELECT i.indexrelid, a.attname
FROM pg_index i
CROSS JOIN unnest(i.indkey) WITH ORDINALITY AS k (attnum, place)
LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
WHERE i.indrelid = {'table'}::regclass AND i.indisvalid AND i.indpred IS NULL
  AND place <= i.indnkeyatts
ORDER BY i.indexrelid, place

-- name: count_up_to
SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {rows}) some_rows

-- name: try_lock
-- An advisory lock also covers a table that does not exist yet.
SELECT pg_try_advisory_xact_lock(hashtextextended('dimkit ' || {'table'}, 0))::int

-- name: may_lock
SELECT (relkind IN ('r', 'p') AND has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE'))::int
FROM pg_class WHERE oid = {'table'}::regclass

-- name: lock
SET LOCAL lock_timeout = {milliseconds};
LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE

-- name: check_early
SET CONSTRAINTS {constraints} IMMEDIATE

-- name: canonical
SELECT CASE WHEN value IS NOT NULL THEN format('%s', value::{type}) END
FROM unnest(ARRAY[{values}]::text[]) WITH ORDINALITY AS given (value, place)
ORDER BY place

-- name: sequence_position
SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END FROM {sequence}

-- name: advance_sequence
SELECT setval({'sequence'}, highest)
FROM (SELECT max({column})::bigint AS highest FROM {table}) held, {sequence} s
WHERE highest > s.last_value OR (highest = s.last_value AND NOT s.is_called)

-- name: before_indexing
SELECT set_config('maintenance_work_mem', greatest(setting::int, 256 * 1024) || 'kB', true)
FROM pg_settings WHERE name = 'maintenance_work_mem'

-- name: analyze
-- Enough for joins in the steps that follow. Autovacuum does the rest, from a full sample.
SET LOCAL default_statistics_target = 10;
ANALYZE {table} ({columns});
SET LOCAL default_statistics_target = DEFAULT

-- name: equals_text
{column} = {value} AND {column}::text COLLATE "C" = {value}

-- name: set_default
ALTER TABLE {table} ALTER {column} SET DEFAULT {value}

-- name: drop_default
ALTER TABLE {table} ALTER {column} DROP DEFAULT

-- name: lacks_unicode
SELECT (current_setting('server_encoding') <> 'UTF8')::int

-- name: parameter
CAST({value} AS {type})

-- name: exact_value
-- psqlODBC turns infinite dates into finite ones, and cuts what it cannot convert.
CASE WHEN num_nulls({column}) = 0 THEN format('%s', {column}) END

-- name: insert_rows
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE {rows}

-- These are for --in-database; see sets.sql.

-- name: same_database
SELECT pg_postmaster_start_time() || current_database()

-- name: has_lax_text
SELECT count(*) FROM pg_collation WHERE NOT collisdeterministic

-- name: before_sets
SELECT set_config('work_mem', greatest(setting::int, 64 * 1024) || 'kB', true)
FROM pg_settings WHERE name = 'work_mem'

-- name: fence
-- Else the planner would work out the verdict again for each column that depends on it.
OFFSET 0

-- name: as_text
-- The default collation gives way to that of the column that this is compared with.
(CAST({value} AS text) COLLATE "default")

-- name: other_as_text
-- As a query shows it. A cast would give an inet its netmask.
(CASE WHEN num_nulls({value}) = 0 THEN concat({value}) END COLLATE "default")

-- name: before_rounding
-- A cast rounds a half away from the year 2000, and the last moment of 9999 into the next year.
CASE WHEN {value} < '2000-01-01' THEN {value} + INTERVAL '1 microsecond'
  WHEN {value} > {last} AND {value} < '10000-01-01' THEN {last} ELSE {value} END

-- name: exact_text
(CAST({value} AS text) COLLATE "C")

-- name: comparable_other
-- Some types, such as json, have no equality.
(CAST({value} AS text) COLLATE "C")

-- name: to_instant
({value} AT TIME ZONE 'UTC')

-- name: from_instant
({value} AT TIME ZONE 'UTC')

-- name: decimal_misfit
abs(round({value}, {scale})) >= 1e{digits} AND CAST({value} AS numeric) <> 'NaN'

-- name: md5
md5({value})

-- name: create_work_table
CREATE TEMPORARY TABLE {table} ON COMMIT DROP AS
{rows}

-- name: after_work_table
ANALYZE {table} ({columns})

-- name: index_lines
CREATE INDEX ON {table} (dk_line)

-- name: screens
-- For each constraint: what is true of a row `s` that breaks it, its columns, and its kind.
-- OFFSET keeps the planner from hashing a whole table for each batch.
SELECT CASE k.kind
    WHEN 'c' THEN format('(%s) IS FALSE', k.expression)
    WHEN 'f' THEN format('ROW(%s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s p WHERE %s OFFSET 0)',
      c.own, k.other::regclass, c.matching)
    ELSE format('ROW(%1$s) IS NOT NULL AND (EXISTS (SELECT FROM %2$s p WHERE %3$s OFFSET 0)'
      ' OR row_number() OVER (PARTITION BY %1$s ORDER BY dimkit_place) > 1)',
      c.own, k.other::regclass, c.matching) END,
  c.names, k.kind
FROM (
  SELECT contype::text, pg_get_expr(conbin, conrelid), conkey, confrelid, confkey FROM pg_constraint
  WHERE conrelid = {'table'}::regclass AND contype IN ('c', 'f') AND confrelid <> conrelid
    AND conparentid = 0
  UNION ALL
  SELECT 'u', NULL, keys, indrelid, keys
  FROM pg_index, LATERAL (SELECT ARRAY(SELECT unnest(indkey) LIMIT indnkeyatts)) i (keys)
  WHERE indrelid = {'table'}::regclass AND indisunique AND indpred IS NULL AND indexprs IS NULL
) k (kind, expression, own_key, other, other_key)
CROSS JOIN LATERAL (
  SELECT string_agg(format('s.%I', a.attname), ', ') AS own,
    string_agg(a.attname, E'\n') AS names,
    string_agg(format('p.%I = s.%I', coalesce(b.attname, a.attname), a.attname), ' AND ') AS matching
  FROM unnest(k.own_key, k.other_key) AS pair (own, other)
  JOIN pg_attribute a ON a.attrelid = {'table'}::regclass AND a.attnum = pair.own
  LEFT JOIN pg_attribute b ON b.attrelid = k.other AND b.attnum = pair.other) c

-- name: screen
SELECT dimkit_place FROM (SELECT dimkit_place, {test} AS breaks FROM (SELECT {values}) s) tested
WHERE breaks

-- name: estimate_rows
SELECT greatest(reltuples, 0)::bigint FROM pg_class WHERE oid = {'table'}::regclass

-- name: create_updated_table
-- A row that is updated within its page needs no new index entries.
CREATE TABLE {table} ({body}
) WITH (fillfactor = 92)
