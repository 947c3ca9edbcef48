description: dim_category, and dim_product with history and its category's key.

# CATEGORIES and PRODUCTS, the exports, have no default. A relative path starts in this file's folder.
parameters:
  CATEGORY_KEY: category_code        # in both exports
  CATEGORY_OVERWRITE: category_name
  PRODUCT_KEY: sku
  PRODUCT_OVERWRITE: product_name    # a change in any other column opens a version

steps:
  - name: categories
    scd:
      source: ${CATEGORIES}
      table: dim_category
      key: ${CATEGORY_KEY}
      type1: ${CATEGORY_OVERWRITE}

  # A new version of a category has a new key, and so opens a version of each of its products.
  - name: products
    scd:
      source: ${PRODUCTS}
      table: dim_product
      key: ${PRODUCT_KEY}
      type1: ${PRODUCT_OVERWRITE}
      lookups:
        - in-table: dim_category
          on: ${CATEGORY_KEY}
          return: category_sk
          miss: infer
