"""Benchmark inputs: two daily customer exports and a sales file, generated with DuckDB."""

import subprocess
from pathlib import Path

TYPE1 = ["name", "email", "phone"]
TYPE2 = ["street", "city", "country", "segment", "credit_limit", "signup_date"]
ATTRIBUTES = TYPE1 + TYPE2
COLUMNS = ["customer_id", *ATTRIBUTES]
DAY1, DAY2 = "2026-01-01 00:00:00", "2026-07-01 00:00:00"

SHAPES = {
    "plain": "integer keys in order; a tenth of the streets need quotes",
    "shuffled": "each export in its own random order",
    "text": "32-character text keys, shuffled, every field quoted, CRLF line ends",
}


def key_type(shape: str) -> str:
    return "text" if shape == "text" else "bigint"


def generate(folder: Path, rows: int, shape: str, churn: int, seed: int, sales: int = 0) -> None:
    """Write day1.csv, day2.csv and sales.csv, which by default has five rows for each member.

    `churn` percent of the members differ on day 2: two fifths by a type 2 change, and a
    fifth each by a type 1 change, by being gone and by being new.
    """

    def key(number: str) -> str:
        return f"md5({number}::text)" if shape == "text" else number

    def order(day: int) -> str:
        return "i" if shape == "plain" else f"hash(i, {day}, {seed})"

    def pick(salt: int, *words: str) -> str:
        return f"{list(words)}[1 + (hash(i, {salt}, {seed}) % {len(words)})::int]"

    options = "header, force_quote *, new_line '\\r\\n'" if shape == "text" else "header"
    columns = ", ".join(COLUMNS)
    fifth = churn * 20
    sales = sales or rows * 5
    script = f"""
    create table c as select i, hash(i, 0, {seed}) % 10000 as fate, {key('i')} as customer_id,
      {pick(1, 'Ana', 'Björn', 'Chen', 'Dara', 'Émile', 'Farid', 'Grace')} || ' ' || substr(md5((i + {seed})::text), 1, 9) as name,
      'user' || i || '@example.com' as email,
      '+1-555-' || lpad((hash(i, 2, {seed}) % 10000000)::text, 7, '0') as phone,
      (hash(i, 3, {seed}) % 9000 + 1) || ' ' || {pick(4, 'Oak Street', 'Mill Lane', 'Harbour Road', 'Station Avenue')}
        || if(i % 10 = 0, ', Suite ' || i % 97, '') as street,
      {pick(5, 'Zürich', 'Toronto', 'São Paulo', 'Osaka', 'Nairobi', 'Austin', 'Kraków')} as city,
      {pick(6, 'CH', 'CA', 'BR', 'JP', 'KE', 'US', 'PL')} as country,
      if(i % 20 = 0, null, {pick(7, 'consumer', 'corporate', 'public')}) as segment,
      ((hash(i, 8, {seed}) % 5000000) / 100)::decimal(12, 2) as credit_limit,
      date '2005-01-01' + (hash(i, 9, {seed}) % 7000)::int as signup_date
    from range(1, {rows + rows * fifth // 10000} + 1) t(i);
    copy (select {columns} from c where i <= {rows} order by {order(1)}) to 'day1.csv' ({options});
    update c set segment = 'premium', credit_limit = credit_limit + 500 where fate < {2 * fifth};
    update c set email = 'new.' || email where fate between {2 * fifth} and {3 * fifth - 1};
    delete from c where fate between {3 * fifth} and {4 * fifth - 1} and i <= {rows};
    copy (select {columns} from c order by {order(2)}) to 'day2.csv' ({options});
    copy (select i as sale_id, {key(f'(1 + hash(i, 10, {seed}) % {rows})')} as customer_id,
            timestamp '2026-01-01' + to_seconds(i * 15000000 // {sales} + if(i % 2 = 0, 0, 16000000)) as sold_at,
            ((hash(i, 11, {seed}) % 100000) / 100)::decimal(10, 2) as amount
          from range(1, {sales} + 1) t(i)) to 'sales.csv' ({options});
    """
    subprocess.run(["duckdb", "-bail"], input=script, text=True, cwd=folder, check=True)
