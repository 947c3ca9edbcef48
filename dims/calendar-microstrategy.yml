description: Lookup and transformation tables in MicroStrategy's style, from LU_DAY to LU_YEAR.

# Last month's and last year's are the lm_ and ly_ columns of the lookup tables. The to-date tables
# are many-to-many transformations.
parameters:
  FIRST_DAY: 2020-01-01
  LAST_DAY: 2035-12-31
  WEEK_START: monday

steps:
  - name: lookups
    date:
      table: lu_day
      first: ${FIRST_DAY}
      last: ${LAST_DAY}
      week-start: ${WEEK_START}
      columns: [day_id, day_date, day_label, day_name, day_of_week, week_id, month_id, quarter_id,
                year_id, prev_day_id, lw_day_id, lm_day_id, lq_day_id, ly_day_id]
      ignore: [half, fiscal, business]
      rename:
        day_label: day_desc
        week_label: week_desc
        month_label: month_desc
        quarter_label: quarter_desc
        year_label: year_desc
        days_in_month: month_duration
        days_in_quarter: quarter_duration
        days_in_year: year_duration
      rollups: {week: lu_week, month: lu_month, quarter: lu_quarter, year: lu_year}

  # ytd_day, qtd_day, mtd_day and wtd_day
  - name: days-to-date
    periods: {calendar: lu_day}

  # ytd_month and qtd_month
  - name: months-to-date
    periods: {calendar: lu_month, unit: month}
