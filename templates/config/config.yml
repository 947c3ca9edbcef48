# The same names as in XML. Save this beside the job, in place of config.xml.

# Written as logs/dimkit_YYYY-MM-DD.log, in a folder that must exist.
log: logs/dimkit.log

connections:
  # Steps write here unless they name another target.
  warehouse:
    url: postgresql://etl@localhost:5432/dw
    password: ${DW_PASSWORD} # an environment variable
    options:
      connect_timeout: 5
    sql: # runs on every connect
      - set search_path to public

  # A step reads this one with `source: shop`.
  shop:
    url: mariadb://reader@127.0.0.1:3306/shop
    password-file: shop.password # its first line
    retries: 5 # while the server is down
