-- SQL Server 2017 and later. The sections are explained in ansi.sql.
-- A section is one batch, unless a line with GO divides it.

-- name: session
SET DATEFORMAT ymd;
SET ANSI_NULLS, ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, CONCAT_NULL_YIELDS_NULL ON;
SET QUOTED_IDENTIFIER ON;
SET NUMERIC_ROUNDABORT, XACT_ABORT, NOCOUNT OFF;
SET ROWCOUNT 0;
SET TEXTSIZE 2147483647;
SET TRANSACTION ISOLATION LEVEL READ COMMITTED

-- name: ping
SELECT 1

-- name: begin
-- With autocommit off, reading a table opens the transaction that locks and savepoints need.
SELECT TOP 1 1 FROM sys.objects

-- name: begin_reading
SELECT TOP 1 1 FROM sys.objects

-- name: savepoint
SAVE TRANSACTION dimkit

-- name: release

-- name: undo
ROLLBACK TRANSACTION dimkit

-- name: schema
SELECT COALESCE(CAST({'schema'} AS sysname), SCHEMA_NAME())

-- name: table
SELECT s.name, o.name,
  CASE WHEN o.type = 'V' OR EXISTS (
    SELECT 1 FROM sys.triggers g WHERE g.parent_id = o.object_id AND g.is_disabled = 0)
    THEN 1 ELSE 0 END,
  0, NULL, NULL, NULL
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE o.type IN ('U', 'V') AND LOWER(o.name) = LOWER({'name'})
  AND (LOWER(s.name) = LOWER({'schema'})
    OR {'schema'} IS NULL AND s.name IN (SCHEMA_NAME(), 'dbo'))
ORDER BY CASE WHEN s.name = SCHEMA_NAME() THEN 0 ELSE 1 END,
  CASE WHEN o.name = {'name'} THEN 0 ELSE 1 END

-- name: columns
-- Only the types that are not Unicode are given their collation.
SELECT c.name,
  CONCAT(t.name,
    CASE
      WHEN t.name IN ('decimal', 'numeric') THEN CONCAT('(', c.precision, ',', c.scale, ')')
      WHEN t.name IN ('datetime2', 'datetimeoffset', 'time') THEN CONCAT('(', c.scale, ')')
      WHEN c.max_length < 0 THEN ''
      WHEN t.name IN ('nchar', 'nvarchar') THEN CONCAT('(', c.max_length / 2, ')')
      WHEN t.name IN ('char', 'varchar', 'binary', 'varbinary') THEN CONCAT('(', c.max_length, ')')
    END,
    CASE WHEN t.name IN ('char', 'varchar', 'text') THEN CONCAT(' COLLATE ', c.collation_name) END),
  1 - CAST(c.is_nullable AS int),
  CASE WHEN c.default_object_id <> 0 OR c.is_identity = 1 THEN 1 ELSE 0 END,
  CASE WHEN c.is_computed = 1 OR c.generated_always_type <> 0 OR t.name = 'timestamp'
    THEN 1 ELSE 0 END,
  CASE WHEN c.is_identity = 1 THEN 'identity' END,
  (SELECT k.key_ordinal FROM sys.indexes i
   JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
   WHERE i.object_id = c.object_id AND i.is_primary_key = 1 AND k.column_id = c.column_id)
FROM sys.columns c
JOIN sys.types t
  ON t.user_type_id = CASE WHEN c.system_type_id = 240 THEN c.user_type_id ELSE c.system_type_id END
WHERE c.object_id = OBJECT_ID({'table'})
ORDER BY c.column_id

-- name: references
SELECT OBJECT_NAME(f.parent_object_id),
  CASE WHEN f.parent_object_id = f.referenced_object_id THEN 1 ELSE 0 END,
  CASE WHEN f.delete_referential_action <> 0 THEN CONCAT(
    'EXISTS (SELECT 1 FROM ', QUOTENAME(OBJECT_SCHEMA_NAME(f.parent_object_id)), '.',
    QUOTENAME(OBJECT_NAME(f.parent_object_id)), ' dimkit_child WHERE ',
    (SELECT STRING_AGG(CONCAT(
       'dimkit_child.', QUOTENAME(COL_NAME(k.parent_object_id, k.parent_column_id)), ' = ',
       {'table'}, '.', QUOTENAME(COL_NAME(k.referenced_object_id, k.referenced_column_id))), ' AND ')
     FROM sys.foreign_key_columns k WHERE k.constraint_object_id = f.object_id), ')') END
FROM sys.foreign_keys f
WHERE f.referenced_object_id = OBJECT_ID({'table'}) AND f.is_disabled = 0

-- name: indexes
SELECT i.index_id, COL_NAME(k.object_id, k.column_id)
FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
WHERE i.object_id = OBJECT_ID({'table'}) AND i.has_filter = 0 AND i.is_disabled = 0
  AND k.key_ordinal > 0
ORDER BY i.index_id, k.key_ordinal

-- name: count_up_to
SELECT COUNT(*) FROM (SELECT TOP {rows} 1 AS one FROM {table}) some_rows

-- name: try_lock
-- An application lock also covers a table that does not exist yet.
DECLARE @name nvarchar(255) = LOWER(CONCAT('dimkit ', {'table'})), @status int;
EXEC @status = sp_getapplock @Resource = @name, @LockMode = 'Exclusive',
  @LockOwner = 'Transaction', @LockTimeout = 0;
SELECT CASE WHEN @status >= 0 THEN 1 ELSE 0 END

-- name: own_numbers
SET IDENTITY_INSERT {table} {state}

-- name: sequence_position
SELECT CAST(last_value AS bigint) FROM sys.identity_columns WHERE object_id = OBJECT_ID({'table'})

-- name: parameter
CAST({value} AS {type})

-- name: key_text
-- Unicode text could not use the index of a column that is not Unicode.
CAST({value} COLLATE {collation} AS varchar(8000))

-- name: update_rows
MERGE INTO {table} t USING ({rows}) s ON {join} WHEN MATCHED THEN UPDATE SET {assignments};

-- name: equals_text
-- Even a binary collation ignores spaces at the end.
{column} = {value} AND
CAST(CAST({column} AS nvarchar(max)) AS varbinary(max)) =
CAST(CAST({value} AS nvarchar(max)) AS varbinary(max))

-- name: equals_padded
{column} = {value} AND
CAST(CAST(RTRIM({column}) AS nvarchar(max)) AS varbinary(max)) =
CAST(CAST(RTRIM({value}) AS nvarchar(max)) AS varbinary(max))

-- name: loses_text
SELECT CASE WHEN
  CAST(CAST(CAST({'text'} COLLATE {collation} AS varchar(max)) AS nvarchar(max)) AS varbinary(max)) =
  CAST({'text'} AS varbinary(max)) THEN 0 ELSE 1 END

-- name: canonical
SELECT COALESCE(CAST(TRY_CAST(given AS {type}) AS nvarchar(max)), given)
FROM (VALUES {rows}) AS dimkit_values (place, given)
ORDER BY place
