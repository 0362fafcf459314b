-- A made-up shop. Every value follows from its row number, so the data is the same on each start.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, region TEXT NOT NULL);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, price_cents INTEGER NOT NULL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    day TEXT NOT NULL,
    customer_id INTEGER NOT NULL REFERENCES customers,
    product_id INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL
);

INSERT INTO products (name, price_cents)
VALUES ('Bolt', 15), ('Bracket', 240), ('Cable', 890), ('Hinge', 410), ('Lamp', 2900), ('Motor', 7450), ('Valve', 1320);

WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 200)
INSERT INTO customers SELECT n, 'Customer ' || n, '["North","East","South","West"]' ->> (n * n % 211 % 4) FROM numbers;

WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 10000)
INSERT INTO orders
SELECT n, date('2026-01-01', (n * 364 / 10000) || ' days'), n * n % 9973 % 200 + 1, n * n % 7919 % 7 + 1, n * 31 % 97 % 12 + 1
FROM numbers;
