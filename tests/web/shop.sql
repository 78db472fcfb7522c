-- web_ada owns it all. web_bo may read the id of customers, and insert into readings.
CREATE ROLE web_ada LOGIN PASSWORD 'pässword:of ada';
CREATE ROLE web_bo LOGIN PASSWORD 'bo';
CREATE SCHEMA shop AUTHORIZATION web_ada;
GRANT USAGE ON SCHEMA shop TO web_bo;
GRANT CREATE ON SCHEMA public TO web_ada;
SET ROLE web_ada;
SET search_path = shop;

CREATE TABLE customers (id bigint PRIMARY KEY, email text, secret_note text);
INSERT INTO customers VALUES (9007199254740993, 'a@example.org', 'classified'), (2, NULL, NULL);
COMMENT ON TABLE customers IS 'People who have bought something.';
GRANT SELECT (id) ON customers TO web_bo;

CREATE TABLE orders (id int, customer bigint, total numeric(8, 2)) USING lake;
COMMENT ON TABLE orders IS 'One row per order.';
COMMENT ON COLUMN orders.total IS 'In euros.';

CREATE VIEW spending AS
  SELECT c.id, sum(o.total) AS spent FROM customers c JOIN orders o ON o.customer = c.id GROUP BY 1;
CREATE VIEW big_spenders AS SELECT id FROM spending WHERE spent > 100;

CREATE TABLE readings (time timestamptz, value float8);
INSERT INTO readings VALUES ('2020-01-05', 1), ('2020-01-06', 2), (now(), 3);
SELECT lakets.create_chronotable('readings', 'time', '1 month', 'shop');
GRANT INSERT ON readings TO web_bo;
SELECT lakets.create_rollup('daily',
  $$SELECT lakets.time_bucket('1 day', time) AS day, avg(value) FROM shop.readings GROUP BY 1$$);
SELECT lakets.add_tiering_policy('readings', '1 year', 'shop');

CREATE TABLE "<img src=x onerror=alert(1)>/?#%'.&" ("<b>column</b>" text);
INSERT INTO "<img src=x onerror=alert(1)>/?#%'.&" VALUES ('<script>alert(2)</script>');
COMMENT ON TABLE "<img src=x onerror=alert(1)>/?#%'.&"
  IS '</p><img src="/loaded" onerror="alert(3)"> [link](javascript:alert(4))';
CREATE VIEW "<i>view</i>" AS
  SELECT *, '<svg onload=alert(5)>' AS x FROM "<img src=x onerror=alert(1)>/?#%'.&";
