-- A shop's export of orders, in DuckDB's SQL.
SELECT n AS "Order ID",
       timestamp '2023-01-01' + to_seconds(n * 7) AS "Ordered At",
       date '2023-01-03' + (n * 7 // 86400 + hash(n, 1) % 9)::int AS "Shipped On",
       hash(n, 2) % 500000 AS "Customer ID",
       lpad((hash(n, 3) % 99999)::text, 5, '0') AS "Zip",
       ['Germany', 'France', 'United States', 'México', 'Japan'][1 + (hash(n, 4) % 5)::int]
         AS "Country",
       'SKU-' || hash(n, 5) % 20000 AS "Product",
       1 + hash(n, 6) % 20 AS "Quantity",
       (hash(n, 7) % 100000)::decimal(12, 0) * 0.01 AS "Unit Price",
       CASE WHEN hash(n, 8) % 4 = 0 THEN (hash(n, 9) % 30)::decimal(4, 0) * 0.01 END AS "Discount",
       hash(n, 10) % 10 > 0 AS "Paid",
       'user' || hash(n, 2) % 500000 || '@example.com' AS "Email",
       ['Leave it at the door', 'Fragile, handle with care', 'Gift wrap', 'Call before delivery']
         [1 + (hash(n, 11) % 4)::int] || ' #' || hash(n, 12) % 100000 AS "Note"
FROM range(:rows) AS numbers (n)
