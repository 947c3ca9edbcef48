description: The NRF retail 4-5-4 calendar, with its roll-ups and fiscal to-date tables.

# A year ends on the Saturday nearest 31 January, and is named by the year in which it starts.
# ly_fiscal_day_id compares by week number, and ly_364_day_id as the NRF restates a 53-week year.
parameters:
  FIRST_DAY: 2020-02-02
  LAST_DAY: 2036-02-02
  HOLIDAYS: US

steps:
  - name: days
    date:
      first: ${FIRST_DAY}
      last: ${LAST_DAY}
      week-start: sunday
      week-numbering: us
      holidays: ${HOLIDAYS}
      fiscal-weeks: 454
      fiscal-end-month: 1
      fiscal-end-day: saturday
      fiscal-end-rule: nearest
      fiscal-name: start
      rollups: [fiscal_week, fiscal_period, fiscal_quarter, fiscal_year]

  - name: periods
    periods: {fiscal: true}
