-- one host, 12 hours, by minute
SELECT lakets.time_bucket('1 minute', time) b, max(m0) FROM cpu
WHERE host = 'host_7' AND time >= '2026-01-03 00:00+00' AND time < '2026-01-03 12:00+00'
GROUP BY b ORDER BY b;

-- eight hosts, five gauges, 8 hours, by hour
SELECT lakets.time_bucket('1 hour', time) b, max(m0), max(m1), max(m2), max(m3), max(m4) FROM cpu
WHERE host IN ('host_1', 'host_12', 'host_23', 'host_34', 'host_45', 'host_56', 'host_67', 'host_78')
  AND time >= '2026-01-05 00:00+00' AND time < '2026-01-05 08:00+00'
GROUP BY b ORDER BY b;

-- every host and gauge, one day, by hour
SELECT lakets.time_bucket('1 hour', time) b, host, avg(m0), avg(m1), avg(m2), avg(m3), avg(m4),
       avg(m5), avg(m6), avg(m7), avg(m8), avg(m9) FROM cpu
WHERE time >= '2026-01-04 00:00+00' AND time < '2026-01-05 00:00+00'
GROUP BY b, host ORDER BY b, host;

-- every host, all days, by day
SELECT lakets.time_bucket('1 day', time) b, host, avg(m0), max(m1) FROM cpu
GROUP BY b, host ORDER BY b, host;

-- hosts most often overloaded
SELECT host, count(*) FROM cpu WHERE m0 > 90 AND m1 > 90 GROUP BY host ORDER BY 2 DESC, 1 LIMIT 10;

-- first and last reading of each day
SELECT lakets.time_bucket('1 day', time) b, host, lakets.first(m0, time), lakets.last(m0, time)
FROM cpu GROUP BY b, host ORDER BY b, host;

-- 95th percentile by host, three days
SELECT host, percentile_cont(0.95) WITHIN GROUP (ORDER BY m0) FROM cpu
WHERE time >= '2026-01-02 00:00+00' AND time < '2026-01-05 00:00+00'
GROUP BY host ORDER BY host;

-- the last five minutes before a time
SELECT lakets.time_bucket('1 minute', time) b, max(m0) FROM cpu WHERE time < '2026-01-08 12:00+00'
GROUP BY b ORDER BY b DESC LIMIT 5;
