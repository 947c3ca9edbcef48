-- The ANSI dialect, for a database that has no file of its own. The sections are explained in
-- ansi.sql. ODBC's functions describe its tables, and begin and end its transactions.

-- name: begin

-- name: begin_reading

-- name: may_lock
SELECT COUNT(*) FROM dimkit_format

-- name: lock
-- The only lock that every database has is on a changed row, so all runs take turns on this one.
UPDATE dimkit_format SET version = version

-- name: create_table
-- Some databases cannot use a table in the transaction that made it.
COMMIT;
CREATE TABLE {table} ({body}
);
COMMIT

-- name: create_index
CREATE {unique} INDEX {index} ON {table} ({columns});
COMMIT

-- name: add_column
COMMIT;
ALTER TABLE {table} ADD {definition};
COMMIT
