-- Describing and tagging the tables
COMMENT ON TABLE flights IS
  'Domestic US flights of the first half of 2001, one row for each departure. From the Bureau of '
  'Transportation Statistics, by way of vega-datasets.';
COMMENT ON COLUMN flights.departure IS 'When the flight left.';
COMMENT ON COLUMN flights.delay IS 'Minutes behind schedule. Negative if it was early.';
COMMENT ON COLUMN flights.distance IS 'Miles between the two airports.';
COMMENT ON COLUMN flights.origin IS 'The IATA code of the airport that it left.';
COMMENT ON COLUMN flights.destination IS 'The IATA code of the airport that it flew to.';
COMMENT ON TABLE airports IS 'US airports, with their cities and positions.';
COMMENT ON COLUMN airports.iata IS 'The code by which flights name the airport.';
COMMENT ON TABLE departures IS 'The flights as a time series, with old months tiered to Parquet.';
COMMENT ON TABLE _rollup_daily IS 'Flights and delays of each day, kept up from departures.';
COMMENT ON TABLE heap.flights IS 'The heap twin of flights, for comparing answers and times.';
COMMENT ON TABLE heap.airports IS 'The heap twin of airports.';
SELECT openmetadata.add_tag('flights', tag) FROM unnest('{Tier.Tier1, Source.BTS}'::text[]) tag;
SELECT openmetadata.add_tag('flights', 'Unit.Minutes', 'delay');
SELECT openmetadata.add_tag('flights', 'Unit.Miles', 'distance');
SELECT openmetadata.add_tag('airports', 'Tier.Tier2');

-- Handing them to the role analyst
GRANT pg_read_all_data TO analyst;
ALTER TABLE flights OWNER TO analyst;
ALTER TABLE airports OWNER TO analyst;
CREATE SCHEMA reports AUTHORIZATION analyst;
SET ROLE analyst;

-- Loading a summary of routes, in several commits
CREATE TABLE reports.routes (month date, origin text, destination text, flights bigint,
                             mean_delay numeric(6, 2)) USING lake;
COMMENT ON TABLE reports.routes IS 'Flights and their mean delay, for each route and month.';
INSERT INTO reports.routes
SELECT date_trunc('month', departure), origin, destination, count(*), avg(delay)
FROM flights WHERE departure < '2001-04-01' GROUP BY 1, 2, 3;
INSERT INTO reports.routes
SELECT date_trunc('month', departure), origin, destination, count(*), avg(delay)
FROM flights WHERE departure >= '2001-04-01' GROUP BY 1, 2, 3;
DELETE FROM reports.routes WHERE flights < 10;
SELECT metastore.compact('reports.routes'::regclass);
COMMENT ON TABLE reports.routes IS
  'Flights and their mean delay, for each route and month with at least ten flights.';

-- Building reports on it
CREATE VIEW reports.airport_delays AS
SELECT a.iata, a.name, a.state, sum(r.flights) AS flights,
       round(sum(r.mean_delay * r.flights) / sum(r.flights), 1) AS mean_delay
FROM reports.routes r JOIN airports a ON a.iata = r.origin
GROUP BY a.iata, a.name, a.state;
COMMENT ON VIEW reports.airport_delays IS 'How late flights from each airport are.';
CREATE VIEW reports.busiest_routes AS
SELECT origin, destination, sum(flights) AS flights
FROM reports.routes GROUP BY origin, destination ORDER BY 3 DESC LIMIT 100;
CREATE MATERIALIZED VIEW reports.state_delays AS
SELECT state, round(sum(mean_delay * flights) / sum(flights), 1) AS mean_delay
FROM reports.airport_delays GROUP BY state;
SELECT name, mean_delay FROM reports.airport_delays WHERE state = 'CA' ORDER BY mean_delay DESC;

-- Profiling and testing
SELECT openmetadata.add_test('flights', 'tableRowCountToBeBetween', '{"minValue": 1000000}');
SELECT openmetadata.add_test('flights', 'columnValuesToBeNotNull', col => 'departure');
SELECT openmetadata.add_test('flights', 'columnValuesToBeBetween',
                             '{"minValue": -120, "maxValue": 1440}', 'delay');
SELECT openmetadata.add_test('flights', 'columnValueLengthsToBeBetween',
                             '{"minLength": 3, "maxLength": 3}', 'origin');
SELECT openmetadata.add_test('airports', 'columnValuesToBeUnique', col => 'iata');
SELECT openmetadata.profile(t) FROM unnest('{flights, airports, reports.routes}'::regclass[]) t;
SELECT openmetadata.run_tests(t) FROM unnest('{flights, airports}'::regclass[]) t;
RESET ROLE;
SELECT openmetadata.flush_usage();
