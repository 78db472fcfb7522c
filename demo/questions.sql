-- How punctual was each month?
SELECT date_trunc('month', departure)::date AS month, count(*) AS flights,
       round(avg(delay), 2) AS mean_delay, count(*) FILTER (WHERE delay > 60) AS over_an_hour
FROM flights
GROUP BY date_trunc('month', departure)
ORDER BY 1;

-- Which big airports have the worst delays?
SELECT a.iata, a.name, count(*) AS flights, round(avg(f.delay), 2) AS mean_delay
FROM flights f JOIN airports a ON a.iata = f.origin
GROUP BY a.iata, a.name
HAVING count(*) > 20000
ORDER BY mean_delay DESC, a.iata
LIMIT 5;

-- At which hours of the day are flights most often late?
SELECT extract(hour FROM departure) AS hour, count(*) AS flights,
       round(100.0 * count(*) FILTER (WHERE delay > 15) / count(*), 1) AS percent_late
FROM flights
GROUP BY 1
ORDER BY percent_late DESC, hour
LIMIT 5;

-- Between which states are the most miles flown?
SELECT a.state AS from_state, b.state AS to_state, count(*) AS flights, sum(f.distance) AS miles
FROM flights f
JOIN airports a ON a.iata = f.origin
JOIN airports b ON b.iata = f.destination
WHERE a.state <> b.state
GROUP BY a.state, b.state
ORDER BY miles DESC, from_state, to_state
LIMIT 5;

-- From where can one fly to the most places?
SELECT origin, count(DISTINCT destination) AS destinations, max(distance) AS longest_miles
FROM flights
GROUP BY origin
ORDER BY destinations DESC, origin
LIMIT 5;

-- Which routes most often run over an hour later than their own average?
SELECT f.origin, f.destination, count(*) AS flights, max(f.delay) AS worst_delay
FROM flights f
JOIN (SELECT origin, destination, avg(delay) AS delay FROM flights GROUP BY 1, 2) usual
  USING (origin, destination)
WHERE f.delay - 60 > usual.delay
GROUP BY f.origin, f.destination
ORDER BY flights DESC, f.origin, f.destination
LIMIT 5;
