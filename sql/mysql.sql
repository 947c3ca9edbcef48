-- MySQL and MariaDB. The sections are explained in ansi.sql.

-- name: session
-- The two modes that only concern how a user's own SQL reads are kept.
SET SESSION character_set_client = utf8mb4, character_set_connection = utf8mb4,
  character_set_results = utf8mb4;
SET SESSION time_zone = '+00:00', lc_time_names = 'en_US', completion_type = 'NO_CHAIN',
  sql_select_limit = 18446744073709551615, sql_safe_updates = 0, sql_auto_is_null = 0,
  max_sort_length = GREATEST(@@max_sort_length, 3072),
  sql_mode = CONCAT_WS(',', 'STRICT_ALL_TABLES', 'ERROR_FOR_DIVISION_BY_ZERO',
    'NO_AUTO_VALUE_ON_ZERO', 'NO_ENGINE_SUBSTITUTION',
    IF(FIND_IN_SET('ANSI_QUOTES', @@sql_mode), 'ANSI_QUOTES', NULL),
    IF(FIND_IN_SET('PIPES_AS_CONCAT', @@sql_mode), 'PIPES_AS_CONCAT', NULL));
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED

-- name: ping
SELECT 1

-- name: begin

-- name: begin_reading
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
START TRANSACTION WITH CONSISTENT SNAPSHOT

-- name: schema
SELECT COALESCE({'schema'}, DATABASE())

-- name: table
SELECT t.table_schema, t.table_name,
  t.table_type = 'VIEW' OR EXISTS (
    SELECT 1 FROM information_schema.triggers
    WHERE event_object_schema = COALESCE({'schema'}, DATABASE())
      AND CAST(LOWER(event_object_table) AS BINARY) = CAST(LOWER({'name'}) AS BINARY)),
  0, NULL, NULL,
  CASE WHEN e.transactions <> 'YES' OR e.savepoints <> 'YES' THEN CONCAT(
    'its engine, ', t.engine, ', cannot roll back a failed step; ALTER TABLE ', t.table_name,
    ' ENGINE = InnoDB converts it')
  WHEN t.table_type = 'VIEW' AND EXISTS (
    SELECT 1 FROM information_schema.views v
    WHERE v.table_schema = COALESCE({'schema'}, DATABASE()) AND v.table_name = t.table_name
      AND v.is_updatable = 'NO') THEN 'it is a view that takes no changes' END
FROM information_schema.tables t
LEFT JOIN information_schema.engines e ON e.engine = t.engine
WHERE t.table_schema = COALESCE({'schema'}, DATABASE())
  AND CAST(LOWER(t.table_name) AS BINARY) = CAST(LOWER({'name'}) AS BINARY)
ORDER BY CAST(t.table_name AS BINARY) = CAST({'name'} AS BINARY) DESC

-- name: columns
SELECT c.column_name,
  CONCAT(
    IF(c.data_type IN ('enum', 'set'), c.column_type,
      REPLACE(SUBSTRING_INDEX(c.column_type, ' /*', 1), ' zerofill', '')),
    COALESCE(CONCAT(' COLLATE ', c.collation_name), '')),
  c.is_nullable = 'NO',
  COALESCE(c.column_default <> 'NULL', 0) OR c.extra LIKE '%auto_increment%',
  COALESCE(c.generation_expression, '') <> '',
  IF(c.extra LIKE '%auto_increment%', 'auto_increment', NULL),
  k.seq_in_index
FROM information_schema.columns c
LEFT JOIN information_schema.statistics k
  ON k.table_schema = {'schema'} AND k.table_name = {'name'} AND k.index_name = 'PRIMARY'
  AND CAST(k.column_name AS BINARY) = CAST(c.column_name AS BINARY)
WHERE c.table_schema = {'schema'} AND c.table_name = {'name'}
ORDER BY c.ordinal_position

-- name: references
SELECT k.table_name, k.table_schema = {'schema'} AND k.table_name = {'name'},
  CASE WHEN r.delete_rule NOT IN ('NO ACTION', 'RESTRICT') THEN CONCAT('(',
    GROUP_CONCAT('`', REPLACE(k.referenced_column_name, '`', '``'), '`' ORDER BY k.ordinal_position),
    ') IN (SELECT ',
    GROUP_CONCAT('`', REPLACE(k.column_name, '`', '``'), '`' ORDER BY k.ordinal_position),
    ' FROM `', REPLACE(k.table_schema, '`', '``'), '`.`', REPLACE(k.table_name, '`', '``'), '`)')
  END
FROM information_schema.key_column_usage k
JOIN information_schema.referential_constraints r
  ON r.constraint_schema = k.table_schema AND r.table_name = k.table_name
  AND r.constraint_name = k.constraint_name
WHERE k.referenced_table_schema = {'schema'} AND k.referenced_table_name = {'name'}
  AND k.table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
  AND r.constraint_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
GROUP BY k.table_schema, k.table_name, k.constraint_name, r.delete_rule

-- name: indexes
SELECT index_name, column_name FROM information_schema.statistics
WHERE table_schema = {'schema'} AND table_name = {'name'} AND index_type = 'BTREE'
ORDER BY index_name, seq_in_index

-- name: count_up_to
SELECT COUNT(*) FROM (SELECT 1 FROM {table} LIMIT {rows}) some_rows

-- name: try_lock
-- A named lock outlasts the commits of DDL, and covers a table that does not exist yet.
SELECT GET_LOCK(CONCAT('dimkit ', SHA2(LOWER({'table'}), 224)), 0)

-- name: unlock
DO RELEASE_ALL_LOCKS()

-- name: create_table
CREATE TABLE {table} ({body}
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4

-- name: index_clause
-- Within CREATE TABLE, which commits: a failure just after it would leave a table without its index.
{unique} KEY {index} ({columns})

-- name: delete_unreferenced
-- InnoDB checks a foreign key after each row, rather than after the statement.
DELETE IGNORE FROM {table} WHERE {where}

-- name: update_rows
UPDATE ({rows}) s JOIN {table} t ON {join} SET {assignments}

-- name: time_value
-- The server writes a time as text much faster than its client library does.
CONCAT({column})

-- name: bits_value
{column} + 0

-- name: packed_row
CONCAT_WS(CAST(X'FF' AS BINARY), {values})

-- name: packed_value
IFNULL({column}, CAST(X'FE' AS BINARY))

-- name: packed_number
IFNULL({column} + 0, CAST(X'FE' AS BINARY))

-- name: packed_text
IFNULL(CONVERT({column} USING utf8mb4), CAST(X'FE' AS BINARY))

-- name: key_text
-- In another collation than the column's, a value could not use its index.
CONVERT({value} USING {character_set}) COLLATE {collation}

-- name: equals_text
{column} = {value} AND
CAST(CONVERT({column} USING utf8mb4) AS BINARY) = CAST(CONVERT({value} USING utf8mb4) AS BINARY)

-- name: before_canonical
-- A cast only warns of what it alters, and there is none to ENUM. These statements do not commit.
DROP TEMPORARY TABLE IF EXISTS dimkit_values;
CREATE TEMPORARY TABLE dimkit_values (place integer PRIMARY KEY, given {type}) ENGINE = InnoDB;
INSERT INTO dimkit_values VALUES {rows}

-- name: canonical
SELECT CAST(given AS CHAR) FROM dimkit_values ORDER BY place

-- name: sequence_position
SELECT auto_increment - 1 FROM information_schema.tables
WHERE table_schema = {'schema'} AND table_name = {'name'}
