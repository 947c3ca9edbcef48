-- Set-based SQL, for --in-database.

-- name: equals_or_null
-- {any} is some value of their type.
coalesce({one}, {any}) = coalesce({other}, {any}) AND ({one} IS NULL) = ({other} IS NULL)
