-- top pages
SELECT url, count(*) FROM events GROUP BY url ORDER BY 2 DESC, 1 LIMIT 10;

-- top titles, by visitors
SELECT title, count(DISTINCT visitor_id) FROM events GROUP BY title ORDER BY 2 DESC, 1 LIMIT 10;

-- top search phrases
SELECT search_phrase, count(*) FROM events WHERE search_phrase <> ''
GROUP BY search_phrase ORDER BY 2 DESC, 1 LIMIT 20;

-- busiest sessions
SELECT session_id, count(*), sum(seconds_on_page) FROM events
GROUP BY session_id ORDER BY 2 DESC, 1 LIMIT 10;

-- visitors and their phrases
SELECT visitor_id, search_phrase, count(*) FROM events WHERE search_phrase IS NOT NULL
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- addresses and agents of crawlers
SELECT client_ip, user_agent, count(*) FROM events WHERE user_agent LIKE '%bot/%'
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- a word anywhere in the address
SELECT count(*) FROM events WHERE url LIKE '%coffee%';

-- phrases that led to some pages
SELECT search_phrase, min(url), count(*), count(DISTINCT visitor_id) FROM events
WHERE title LIKE '%winter%' AND url NOT LIKE '%/blog/%' AND search_phrase IS NOT NULL
GROUP BY search_phrase ORDER BY 3 DESC, 1 LIMIT 10;

-- two wildcards, by host
SELECT host, count(*) FROM events WHERE url LIKE 'https://%/checkout/%?ref=%'
GROUP BY host ORDER BY 2 DESC, 1 LIMIT 10;

-- a word in any case
SELECT section, count(*) FROM events WHERE title ILIKE '%camera%' GROUP BY section ORDER BY 1;

-- referring sites
SELECT split_part(referrer, '/', 3), count(*), avg(length(referrer)) FROM events
WHERE referrer IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- browsers by country
SELECT country, browser, os, count(*), avg(load_ms), count(*) FILTER (WHERE is_bounce) FROM events
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 25;

-- campaigns by revenue
SELECT utm_source, utm_campaign, sum(revenue), count(DISTINCT session_id) FROM events
WHERE event_type = 'purchase' AND utm_source IS NOT NULL
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- one site's week, by hour
SELECT date_trunc('hour', event_time), count(*), count(DISTINCT visitor_id) FROM events
WHERE site_id = 0 AND event_date BETWEEN '2026-03-09' AND '2026-03-15' GROUP BY 1 ORDER BY 1;

-- the slowest pages
SELECT event_id, event_time, url, title, user_agent, load_ms FROM events
ORDER BY load_ms DESC, event_id LIMIT 20;

-- the latest errors under a path
SELECT event_id, event_time, url, referrer, city FROM events
WHERE status >= 400 AND url LIKE '%/products/%' ORDER BY event_time DESC, event_id DESC LIMIT 20;

-- the first phrases in order
SELECT search_phrase, event_id FROM events WHERE search_phrase IS NOT NULL ORDER BY 1, 2 LIMIT 10;
