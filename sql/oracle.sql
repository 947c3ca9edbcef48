-- Oracle 12.2 and later. The sections are explained in ansi.sql.

-- name: session
-- The territory comes first, since it resets the formats.
ALTER SESSION SET NLS_TERRITORY = 'AMERICA';
ALTER SESSION SET NLS_CALENDAR = 'GREGORIAN' NLS_NUMERIC_CHARACTERS = '.,'
  NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF'
  NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'
  NLS_COMP = 'BINARY' NLS_SORT = 'BINARY' NLS_NCHAR_CONV_EXCP = 'FALSE';
ALTER SESSION SET TIME_ZONE = '+00:00';
ALTER SESSION SET ISOLATION_LEVEL = READ COMMITTED

-- name: ping
SELECT 1 FROM dual

-- name: lacks_unicode
SELECT COUNT(*) FROM nls_database_parameters
WHERE parameter = 'NLS_CHARACTERSET' AND value NOT IN ('AL32UTF8', 'UTF8')

-- name: begin

-- name: begin_reading
SET TRANSACTION READ ONLY

-- name: release

-- name: undo
ROLLBACK TO SAVEPOINT dimkit

-- name: schema
SELECT COALESCE(UPPER({'schema'}), SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')) FROM dual

-- name: table
-- A ROWID serves where there is no primary key.
SELECT o.owner, o.object_name,
  CASE WHEN o.object_type = 'VIEW' OR EXISTS (
    SELECT 1 FROM all_triggers g
    WHERE g.table_owner = o.owner AND g.table_name = o.object_name AND g.status = 'ENABLED')
    THEN 1 ELSE 0 END,
  0,
  CASE WHEN o.object_type = 'TABLE' AND NOT EXISTS (
    SELECT 1 FROM all_constraints k WHERE k.owner = o.owner AND k.table_name = o.object_name
      AND k.constraint_type = 'P' AND k.status = 'ENABLED')
    THEN 'ROWID:ROWID' END,
  (SELECT LISTAGG('"' || k.owner || '"."' || k.constraint_name || '"', ', ')
     WITHIN GROUP (ORDER BY k.constraint_name)
   FROM all_constraints k
   WHERE k.owner = o.owner AND k.table_name = o.object_name AND k.deferred = 'DEFERRED'),
  NULL
FROM all_objects o
WHERE o.object_type IN ('TABLE', 'VIEW') AND o.object_name IN ({'name'}, UPPER({'name'}))
  AND o.owner IN ({'schema'}, COALESCE(UPPER({'schema'}), SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')))
ORDER BY CASE WHEN o.object_name = {'name'} THEN 0 ELSE 1 END

-- name: columns
-- A character set that is not Unicode stands in the place of a collation.
SELECT c.column_name,
  c.data_type ||
    CASE
      WHEN c.data_type = 'NUMBER' AND c.data_scale IS NOT NULL
        THEN '(' || COALESCE(c.data_precision, 38) || ',' || c.data_scale || ')'
      WHEN c.data_type LIKE '%CHAR%' THEN '(' || c.char_length || ')'
      WHEN c.data_type = 'RAW' THEN '(' || c.data_length || ')'
    END ||
    (SELECT ' COLLATE ' || value FROM nls_database_parameters
     WHERE parameter = 'NLS_CHARACTERSET' AND value NOT IN ('AL32UTF8', 'UTF8')
       AND c.character_set_name = 'CHAR_CS'),
  CASE WHEN c.nullable = 'N' THEN 1 ELSE 0 END,
  CASE WHEN c.default_length > 0 THEN 1 ELSE 0 END,
  CASE WHEN c.virtual_column = 'YES' THEN 1 ELSE 0 END,
  (SELECT '"' || i.owner || '"."' || i.sequence_name || '"' FROM all_tab_identity_cols i
   WHERE i.owner = c.owner AND i.table_name = c.table_name AND i.column_name = c.column_name),
  (SELECT p.position FROM all_constraints k
   JOIN all_cons_columns p ON p.owner = k.owner AND p.constraint_name = k.constraint_name
   WHERE k.owner = c.owner AND k.table_name = c.table_name AND k.constraint_type = 'P'
     AND k.status = 'ENABLED' AND p.column_name = c.column_name)
FROM all_tab_cols c
WHERE c.owner = {'schema'} AND c.table_name = {'name'} AND c.hidden_column = 'NO'
ORDER BY c.column_id

-- name: references
SELECT f.table_name, CASE WHEN f.owner = {'schema'} AND f.table_name = {'name'} THEN 1 ELSE 0 END,
  CASE WHEN f.delete_rule <> 'NO ACTION' THEN
    '(' || LISTAGG('"' || p.column_name || '"', ', ') WITHIN GROUP (ORDER BY p.position) ||
    ') IN (SELECT ' || LISTAGG('"' || c.column_name || '"', ', ') WITHIN GROUP (ORDER BY p.position) ||
    ' FROM "' || f.owner || '"."' || f.table_name || '")' END
FROM all_constraints f
JOIN all_cons_columns c ON c.owner = f.owner AND c.constraint_name = f.constraint_name
JOIN all_cons_columns p
  ON p.owner = f.r_owner AND p.constraint_name = f.r_constraint_name AND p.position = c.position
WHERE f.constraint_type = 'R' AND f.status = 'ENABLED'
  AND p.owner = {'schema'} AND p.table_name = {'name'}
GROUP BY f.owner, f.table_name, f.constraint_name, f.delete_rule

-- name: indexes
SELECT index_name, column_name FROM all_ind_columns
WHERE table_owner = {'schema'} AND table_name = {'name'}
ORDER BY index_owner, index_name, column_position

-- name: count_up_to
SELECT COUNT(*) FROM {table} WHERE ROWNUM <= {rows}

-- name: may_lock
SELECT 1 FROM dual

-- name: lock
-- Readers are not held up. DBMS_LOCK would outlast DDL, but needs a grant that few users have.
LOCK TABLE {table} IN EXCLUSIVE MODE WAIT {seconds}

-- name: check_early
SET CONSTRAINTS {constraints} IMMEDIATE

-- name: sequence_position
SELECT s.last_number - 1 FROM all_sequences s
WHERE '"' || s.sequence_owner || '"."' || s.sequence_name || '"' = {'sequence'}

-- name: advance_sequence
-- Restarting it would be DDL, which commits.
DECLARE
  highest NUMBER;
BEGIN
  SELECT MAX({column}) INTO highest FROM {table};
  WHILE {sequence}.NEXTVAL < highest LOOP
    NULL;
  END LOOP;
END;

-- name: no_table
FROM dual

-- name: parameter
CAST({value} AS {type})

-- name: update_rows
MERGE INTO {table} t USING ({rows}) s ON ({join}) WHEN MATCHED THEN UPDATE SET {assignments}

-- name: equals_padded
-- A parameter is not padded as a literal is.
RTRIM({column}) = RTRIM({value})

-- name: loses_text
SELECT CASE WHEN TO_NCHAR(TO_CHAR({'text'})) = {'text'} THEN 0 ELSE 1 END FROM dual
