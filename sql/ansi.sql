-- Standard SQL, for each section that a dialect's own file leaves out.
-- {name} stands for SQL that dimkit has built and quoted, and {'name'} for a string literal.
-- An empty section does nothing. These have no standard form:
--
-- session            pins the settings that values depend on
-- schema             the schema that a new table goes to
-- table              one row if the table exists: schema, name, has triggers,
--                    needs care, row address, deferred constraints, why it cannot be loaded
-- columns            name, type, not null, has default, generated, sequence, place in primary key
-- references         per foreign key to the table: the child, whether it is the table itself, and
--                    the condition for rows whose deletion would change the child (or NULL)
-- indexes            index and column, in order, for indexes that cover every row
-- try_lock           1 once no other run has the table
-- may_lock, lock     whether and how other writers can be kept out
-- unlock             frees the locks that outlast a transaction
-- check_early        makes the table's deferred constraints immediate
-- canonical          values as a column of a type would give them back, after before_canonical
-- delete_unreferenced  deletes the rows that no other row refers to, where that must come first
-- create_key_table, create_updated_table  create_table, for one that is all key or often updated
-- index_clause       an index as part of CREATE TABLE, in place of create_index
-- equals_padded      equals_text for a CHAR column
-- ping, before_indexing, analyze, set_default, drop_default, sequence_position, advance_sequence
--
-- These are for ODBC alone:
--
-- lacks_unicode      1 where the database's character set cannot hold all text
-- parameter          a value, given its column's type
-- key_text           text that is compared with a column of a collation
-- exact_value        a column, as text that the driver cannot alter
-- time_value         a date or timestamp column, in the form that is quickest to read
-- bits_value         a column of bits, as a number
-- packed_row         a row as one value, from packed_value, packed_number and packed_text
-- loses_text         1 where a column of a collation would replace some of the characters
-- own_numbers        lets an insert fill an identity column, or ends that
-- no_table           what follows a SELECT of values alone

-- name: begin
START TRANSACTION

-- name: begin_reading
START TRANSACTION

-- name: commit
COMMIT

-- name: rollback
ROLLBACK

-- name: savepoint
SAVEPOINT dimkit

-- name: release
RELEASE SAVEPOINT dimkit

-- name: undo
ROLLBACK TO SAVEPOINT dimkit;
RELEASE SAVEPOINT dimkit

-- name: create_table
CREATE TABLE {table} ({body}
)

-- name: create_index
CREATE {unique} INDEX {index} ON {table} ({columns})

-- name: add_column
ALTER TABLE {table} ADD {definition}

-- name: equals
{column} = {value}

-- name: equals_text
{column} = {value}

-- name: count_up_to
SELECT COUNT(*) FROM {table}

-- name: narrow
SELECT * FROM ({select}
) dimkit_source WHERE {where}

-- name: compare_time
{column} {relation} {value}

-- name: since
-- At least the rows whose time is at or after the value. {day} is two days before it.
{column} >= {value}

-- name: insert_rows
-- {rows} is VALUES and its list, or a query.
INSERT INTO {table} ({columns}) {rows}

-- name: update_rows
-- {rows} is a query, which {join} and {assignments} call s. They call the table t.
UPDATE {table} AS t SET {assignments} FROM ({rows}) AS s WHERE {join}
