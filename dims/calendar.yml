description: The date dimension dim_date, with ytd_day, qtd_day, mtd_day and wtd_day.

parameters:
  FIRST_DAY: 2020-01-01
  LAST_DAY: 2035-12-31
  WEEK_START: monday

steps:
  - name: days
    date:
      first: ${FIRST_DAY}
      last: ${LAST_DAY}
      week-start: ${WEEK_START}

  - name: periods
    periods: {}
