description: The US federal calendar, with its holidays, roll-ups and fiscal to-date tables.

# A fiscal year runs from 1 October, and is named by the year in which it ends.
parameters:
  FIRST_DAY: 2019-10-01
  LAST_DAY: 2035-09-30

steps:
  - name: days
    date:
      first: ${FIRST_DAY}
      last: ${LAST_DAY}
      week-numbering: us
      holidays: US
      fiscal-end-month: 9
      rollups: [fiscal_period, fiscal_quarter, fiscal_year]

  - name: periods
    periods: {fiscal: true}
