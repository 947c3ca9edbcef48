description: A fact table, and a junk dimension with a row for each combination of its flags.

# These have no default:
#   FACTS         the file; a relative path starts in this file's folder
#   FACT_TABLE    the table to load
#   FACT_KEY      what identifies a fact
#   JUNK_COLUMNS  the flags, with commas between them
parameters:
  JUNK: flags   # the table is dim_flags, and its key flags_sk

steps:
  - name: facts
    load:
      source: ${FACTS}
      table: ${FACT_TABLE}
      mode: upsert
      key: ${FACT_KEY}
      lookups:
        - in-table: dim_${JUNK}
          on: ${JUNK_COLUMNS}
          return: ${JUNK}_sk
          null-keys: match
          miss: insert
