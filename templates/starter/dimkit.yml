# `dimkit run` builds the warehouse, and refreshes it on every later run.
# To load the next day's export: dimkit run --set CUSTOMERS=data/customers_day2.csv
parameters:
  CUSTOMERS: data/customers.csv

steps:
  - name: calendar
    date: {first: 2024-01-01, last: 2032-12-31}

  # ytd_day, qtd_day, mtd_day and wtd_day
  - name: periods
    periods: {}

  - name: customers
    scd:
      source: ${CUSTOMERS}
      table: dim_customer
      key: [customer_id]
      type1: [name]    # a correction overwrites; a change in any other column opens a version
      deletes: close   # a customer who is no longer in the export
