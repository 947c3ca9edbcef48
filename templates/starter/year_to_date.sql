-- Sales for the year to date, by department, at each month's end in the first quarter of 2026.
-- ytd_day pairs a day with every day of its year so far, so this needs no date arithmetic.
select d.day_date, c.department, round(sum(f.amount), 2) as year_to_date
from dim_date d
join ytd_day y on y.day_id = d.day_id
join fact_sales f on f.day_id = y.ytd_day_id
join dim_product p on p.product_sk = f.product_sk
join dim_category c on c.category_sk = p.category_sk
where d.day_id in (20260131, 20260228, 20260331)
group by d.day_date, c.department
order by d.day_date, c.department;
