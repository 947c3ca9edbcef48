description: A customer dimension with history, from a full export.

# CUSTOMERS, the export, has no default. A relative path starts in this file's folder.
parameters:
  CUSTOMER_TABLE: dim_customer
  CUSTOMER_KEY: customer_id
  CUSTOMER_OVERWRITE: name   # a change in any other column opens a version
  CUSTOMER_DELETES: close    # or ignore, or mark

steps:
  - name: customers
    scd:
      source: ${CUSTOMERS}
      table: ${CUSTOMER_TABLE}
      key: ${CUSTOMER_KEY}
      type1: ${CUSTOMER_OVERWRITE}
      deletes: ${CUSTOMER_DELETES}
