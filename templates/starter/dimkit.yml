# `dimkit run` builds the warehouse, and refreshes it on every later run.
# To load the next day's export: dimkit run --set CUSTOMERS=data/customers_day2.csv
# To query the result: dimkit sql --file year_to_date.sql
parameters:
  CUSTOMERS: data/customers.csv
  SALES: data/sales.csv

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

  - name: categories
    scd:
      source: data/categories.csv
      table: dim_category
      key: [category_code]
      type1: [category_name, department]

  - name: products
    scd:
      source: data/products.csv
      table: dim_product
      key: [sku]
      type1: [product_name]
      lookups:
        - {in-table: dim_category, on: [category_code], return: [category_sk]}

  # Each sale gets the keys of its day, and of its customer and product as they were at the time.
  - name: sales
    load:
      source: ${SALES}
      table: fact_sales
      mode: upsert
      key: [ticket]
      derive: {amount: quantity * unit_price}
      date-key: [sold_at=day_id]
      lookups:
        # A customer who is not in the export yet gets a placeholder, which a later run fills in.
        - {in-table: dim_customer, on: [customer_id], as-of: sold_at, miss: infer}
        - {in-table: dim_product, on: [sku], as-of: sold_at}
