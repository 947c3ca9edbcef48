-- Set-based SQL, for --in-database. A dialect's own file may replace any section.
-- Every column that dimkit makes up starts with dk_, so that it meets none of a user's:
--
-- dk_cN       a cell of a source row, or one that a lookup added
-- dk_vN       its value for the table's column N, in the form that it is compared in
-- dk_oN       what the table has in that column
-- dk_kN       part N of the key, in the form that it is matched in
-- dk_line     the row's number, or 0 where rows have none
-- dk_fault    0 for a good row, -1 for one that a lookup dropped, and else why it is rejected
-- dk_keyed    1 where the row has a key, 0 where it is NULL, and -1 where it cannot be read
-- dk_spared   0 for a stored row, 1 where it is out of scope, and 2 where it is itself rejected
--
-- A list of further columns starts with its comma. These have no standard form:
--
-- same_database      a text that is equal for two connections to one database
-- has_lax_text       1 where some collation takes different texts for equal
-- other_as_text, before_rounding     where a cast would differ from the row engine
-- before_sets        settings for the step's transaction
-- create_work_table, after_work_table, drop_work_table, old_work_tables
-- merge, merge_*     one statement for all edits, in place of apply_*

-- name: line
row_number() OVER ()

-- name: row_identity
dk_line

-- name: insert_order
ORDER BY {order}

-- name: fence

-- Values

-- name: storable
{value}

-- name: as_text
CAST({value} AS varchar)

-- name: exact_text
{value}

-- name: comparable_other
{value}

-- name: equals_or_null
-- {any} is some value of their type.
coalesce({one}, {any}) = coalesce({other}, {any}) AND ({one} IS NULL) = ({other} IS NULL)

-- name: day_id
CAST(EXTRACT(YEAR FROM {value}) * 10000 + EXTRACT(MONTH FROM {value}) * 100
  + EXTRACT(DAY FROM {value}) AS integer)

-- Source rows

-- name: source
SELECT {line} AS dk_line{cells}
FROM ({select}
) s ({names})

-- name: extend
SELECT s.*{columns}
FROM ({rows}) s

-- name: typed
SELECT s.*{columns},
  CASE WHEN {fault} <> 0 THEN {fault}
    WHEN {key_misfit} OR {key_null} OR {flag_misfit} OR (NOT {removes} AND ({misfit})) THEN 1
    WHEN {outside} THEN 2 ELSE 0 END AS dk_fault,
  CASE WHEN {fault} < 0 THEN 0 WHEN {key_misfit} THEN -1 WHEN {key_null} THEN 0 ELSE 1 END
    AS dk_keyed,
  {removes} AS dk_removes
FROM ({rows}) s

-- name: taken_as_unique
SELECT s.*, 1 AS dk_place,
  CASE WHEN dk_fault < 0 THEN 'filtered' WHEN dk_fault > 0 THEN 'bad' END AS dk_state
FROM ({rows}) s

-- name: told_apart
-- A key's first row is the one that counts, though it be bad: it may well be the true one.
SELECT s.*,
  CASE WHEN dk_fault < 0 THEN 'filtered' WHEN dk_fault > 0 THEN 'bad'
    WHEN {rejects} AND bool_or(dk_differs) OVER (PARTITION BY {keys}, dk_keyed) THEN 'conflict'
    WHEN dk_place > 1 THEN 'duplicate' END AS dk_state
FROM (
  SELECT s.*, row_number() OVER member AS dk_place,
    (dk_fault > 0) <> first_value(dk_fault > 0) OVER member
      OR dk_removes <> first_value(dk_removes) OVER member
      OR (NOT dk_removes AND ({differs})) AS dk_differs
  FROM ({rows}) s
  WINDOW member AS (PARTITION BY {keys}, dk_keyed ORDER BY dk_line {direction})) s

-- Matching

-- name: stored
SELECT CASE WHEN {scope} THEN 0 ELSE 1 END AS dk_spared{columns}
FROM {table} WHERE {where}

-- name: stored_rows
SELECT CASE WHEN dk_state IS NULL THEN 0 ELSE 2 END AS dk_spared{columns}
FROM ({rows}) s WHERE {where}

-- name: unmatched
SELECT coalesce(dk_state, CASE WHEN dk_removes THEN 'equal' ELSE 'new' END) AS dk_verdict,
  dk_line, dk_fault, dk_keyed, 0 AS dk_spared, 0 AS dk_stored{keys}{columns}
FROM ({rows}) s

-- name: matched
SELECT
  CASE WHEN s.dk_keyed IS NULL THEN CASE WHEN t.dk_spared = 0 THEN 'missing' ELSE 'spared' END
    WHEN s.dk_state IS NOT NULL THEN s.dk_state
    WHEN t.dk_spared IS NULL THEN CASE WHEN s.dk_removes THEN 'equal' ELSE 'new' END
    WHEN s.dk_removes THEN 'removed'
    WHEN t.dk_spared = 2 OR {differs} THEN 'changed'
    ELSE 'equal' END AS dk_verdict,
  s.dk_line, s.dk_fault, coalesce(s.dk_keyed, 1) AS dk_keyed, s.dk_place, t.dk_spared,
  CASE WHEN t.dk_spared IS NOT NULL AND coalesce(s.dk_place, 1) = 1 THEN 1 ELSE 0 END
    AS dk_stored{keys}{columns}
FROM ({rows}) s
{side} JOIN ({stored}) t ON {join} AND s.dk_keyed = 1 {fence}

-- name: collapsed
-- One row for each source row, though the table has several for its key.
SELECT * FROM (
  SELECT min(dk_verdict) OVER member AS dk_verdict, dk_line, dk_fault, dk_keyed, dk_spared,
    sum(dk_stored) OVER member AS dk_stored, row_number() OVER member AS dk_copy, {keys}{columns}
  FROM ({rows}) s
  WINDOW member AS (PARTITION BY {keys}, dk_keyed, dk_place,
    CASE WHEN dk_place IS NULL THEN dk_spared END)) s
WHERE dk_copy = 1

-- name: work
-- A row that needs no work keeps little but its key.
SELECT dk_verdict, dk_line, dk_fault, dk_keyed, dk_spared, dk_stored{columns}
FROM ({rows}) s

-- name: lean_work
-- For a source that is cheap to read twice, equal rows are left out. One row stands for them: its
-- dk_stored counts all of the source, and it is marked where a key is repeated.
SELECT dk_verdict, dk_line, dk_fault, dk_keyed, dk_spared, dk_stored{columns}
FROM ({rows}) s WHERE dk_verdict <> 'equal'
UNION ALL
SELECT 'equal', NULL, 0, coalesce(max(dk_repeats), 0), 2 * coalesce(max(dk_repeats), 0),
  coalesce(sum(dk_count), 0){nulls}
FROM (
  SELECT count(*) AS dk_count,
    CASE WHEN count(*) > 1 AND max(dk_keyed) = 1 THEN 1 END AS dk_repeats
  FROM ({source}) s GROUP BY {keys}) s

-- name: tally
SELECT dk_verdict, count(*), sum(dk_stored), min(dk_keyed),
  count(CASE WHEN {null_key} THEN 1 END){sums}
FROM {work} s GROUP BY dk_verdict

-- name: repeats
SELECT 1 FROM {work} s WHERE dk_keyed = 1
GROUP BY {keys} HAVING count(*) > 1 OR max(dk_spared) = 2 LIMIT 1

-- name: rejected
SELECT dk_line, dk_verdict, dk_fault{cells} FROM {work} s WHERE {where} ORDER BY dk_line

-- name: highest
SELECT max({value}) FROM {work} s WHERE dk_verdict NOT IN ('bad', 'conflict') AND {where}

-- name: good_rows
SELECT {values} FROM {work} s WHERE dk_verdict = 'new' ORDER BY dk_line

-- name: changes
SELECT CASE dk_verdict WHEN 'new' THEN {new} WHEN 'changed' THEN {changed}
  WHEN 'missing' THEN {missing} ELSE {equal} END{columns}
FROM {work} s WHERE dk_verdict IN ({verdicts}) {order}

-- Lookups

-- name: lookup_rows
SELECT 1 AS dk_found{columns} FROM {table} WHERE {where}

-- name: lookup_first
SELECT * FROM (
  SELECT l.*, count(*) OVER (PARTITION BY {keys}) AS dk_matches,
    row_number() OVER (PARTITION BY {keys} ORDER BY {order}) AS dk_place
  FROM ({rows}) l) l
WHERE dk_place = 1

-- name: lookup_versions
-- Each time belongs to the last version that began by then, and the first reaches back for ever.
-- So a row joins just one, which knows whether earlier ones overlap it.
SELECT l.*, CASE WHEN row_number() OVER member > 1 THEN dk_w0 END AS dk_from,
  lead(dk_w0) OVER member AS dk_until,
  max(dk_w1) OVER (PARTITION BY {keys} ORDER BY dk_w0, dk_w1
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS dk_overlap
FROM ({rows}) l
WINDOW member AS (PARTITION BY {keys} ORDER BY dk_w0, dk_w1)

-- name: lookup_time
{join} AND (l.dk_from IS NULL OR l.dk_from <= {time}) AND (l.dk_until IS NULL OR {time} < l.dk_until)

-- name: lookup
SELECT s.*, {found} AS dk_found{n}, {several} AS dk_several{n}{columns}
FROM ({rows}) s
LEFT JOIN ({side}) l ON {join}

-- name: lookup_best
-- For conditions that several rows may meet.
SELECT * FROM (
  SELECT s.*, l.dk_found IS NOT NULL AS dk_found{n},
    {rejects} AND count(*) OVER (PARTITION BY dk_id{n}) > 1 AS dk_several{n},
    row_number() OVER (PARTITION BY dk_id{n} ORDER BY {order}) AS dk_rank{n}{columns}
  FROM (SELECT s.*, {identity} AS dk_id{n} FROM ({rows}) s) s
  LEFT JOIN ({side}) l ON {join}) s
WHERE dk_rank{n} = 1

-- name: lookup_outcome
SELECT s.*{columns},
  CASE WHEN {fault} <> 0 THEN {fault} WHEN {misfit} THEN {misfit_code}
    WHEN dk_several{n} THEN {several_code} WHEN dk_found{n} THEN 0 ELSE {miss_code} END AS dk_f{n},
  CASE WHEN {fault} <> 0 OR {misfit} OR dk_several{n} OR dk_found{n} THEN 0 ELSE 1 END AS dk_m{n}
FROM ({rows}) s

-- name: new_keys
SELECT count(*), {values}
FROM ({rows}) s
LEFT JOIN ({side}) l ON {join}
WHERE l.dk_found IS NULL AND {where}
GROUP BY {values} ORDER BY min(dk_line), {values}

-- Slowly changing dimensions

-- name: latest_change
SELECT max({from}), max(CASE WHEN NOT {open} THEN {to} END) FROM {table} WHERE {where}

-- name: versions
-- Each member that needs work, once with each of its versions; its last has the age 1.
SELECT s.*, dk_open, dk_marked, dk_placeholder{old},
  row_number() OVER member AS dk_age, count(dk_open) OVER member AS dk_versions,
  count(CASE WHEN dk_open THEN 1 END) OVER member > 1
    AND dk_verdict <> 'missing' AS dk_ambiguous{previous}
FROM (SELECT dk_verdict, dk_line, dk_fault{cells} FROM {work} s WHERE dk_verdict IN ({verdicts})) s
LEFT JOIN (
  SELECT {open} AS dk_open, coalesce({marked}, FALSE) AS dk_marked,
    {placeholder} AS dk_placeholder, {may_go} AS dk_may_go{stored}
  FROM {table} WHERE {members}) t
ON {join} AND (dk_verdict <> 'missing' OR dk_may_go)
WINDOW member AS (PARTITION BY {keys} ORDER BY dk_open DESC, {from} DESC NULLS LAST, {to} DESC
  ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)

-- name: previous_value
-- The latest value that differs from the new one, or else what the first version remembers.
first_value(CASE WHEN {differs} THEN {value} ELSE {previous} END) OVER (PARTITION BY {keys}
  ORDER BY CASE WHEN {differs} AND {speaks} THEN {from} END DESC NULLS LAST, {from} NULLS FIRST)

-- name: version_edits
-- What happens to each version, and what follows the last. A second change at one instant
-- corrects that version in place.
SELECT s.*,
  CASE WHEN dk_age > 1 THEN NULL WHEN dk_ambiguous THEN 'rejected'
    WHEN dk_verdict = 'missing' THEN 'deleted' WHEN dk_insert = 'member' THEN 'inserted'
    WHEN dk_insert = 'version' THEN 'versioned' ELSE 'updated' END AS dk_outcome,
  row_number() OVER (PARTITION BY dk_insert IS NULL {order}) AS dk_number
FROM (
  SELECT s.*,
    CASE WHEN dk_ambiguous OR dk_versions = 0 THEN NULL
      WHEN dk_verdict = 'missing' THEN
        CASE WHEN {marks} AND dk_age = 1 AND {from} = {at} THEN 'mark' ELSE 'end' END
      WHEN dk_age = 1 AND dk_stays THEN 'correct'
      WHEN dk_open THEN 'close'
      WHEN {shared_differs} THEN 'overwrite' END AS dk_update,
    CASE WHEN dk_ambiguous OR dk_age > 1 THEN NULL
      WHEN dk_versions = 0 THEN 'member'
      WHEN dk_verdict = 'missing' THEN
        CASE WHEN {marks} AND {from} IS DISTINCT FROM {at} THEN 'mark' END
      WHEN NOT dk_stays THEN 'version' END AS dk_insert
  FROM (
    SELECT s.*, coalesce(dk_placeholder OR {from} = {at}
      OR ((dk_open OR {to} = {end}) AND NOT dk_marked AND NOT ({versioned_differs})), FALSE)
      AS dk_stays
    FROM ({rows}) s) s) s
WHERE dk_age = 1 OR dk_update IS NOT NULL

-- name: first_versions
-- For a table that was just created.
SELECT s.*, 'member' AS dk_insert, row_number() OVER ({order}) AS dk_number
FROM {work} s WHERE dk_verdict = 'new'

-- name: tally_versions
SELECT dk_outcome, dk_update, dk_insert, count(*) FROM {work} s
GROUP BY dk_outcome, dk_update, dk_insert

-- name: filled
SELECT {surrogate} FROM {work} s WHERE dk_placeholder AND dk_outcome = 'updated'

-- Edits

-- name: load_outcome
CASE dk_verdict WHEN 'new' THEN 'inserted' WHEN 'changed' THEN 'updated'
  WHEN 'removed' THEN 'deleted' END

-- name: edit_rows
SELECT {edit} AS dk_edit, s.* FROM {work} s WHERE {where}

-- name: apply_delete
DELETE FROM {table} t
USING ({rows}) s
WHERE {where} AND {join}

-- name: apply_update
UPDATE {table} t SET {values}
FROM ({rows}) s
WHERE {where} AND {join}

-- name: apply_insert
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
SELECT {values}
FROM ({rows}) s
WHERE {where}
