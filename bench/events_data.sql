-- For DuckDB: a month of page views in time order. Every value is a hash of the row's number, so
-- each run has the same rows. Visitors, pages and phrases are skewed, as real ones are.
CREATE MACRO draw(n, salt) AS (hash(hash(n) // 2 + salt) % 1000003) / 1000003;
CREATE MACRO uniform(n, salt, size) AS floor(draw(n, salt) * size)::BIGINT;
CREATE MACRO skewed(n, salt, size) AS floor(pow(draw(n, salt), 3) * size)::BIGINT;
CREATE MACRO pick(n, salt, choices) AS choices[1 + skewed(n, salt, len(choices))];
CREATE MACRO word(n, salt) AS pick(n, salt, [
  'garden', 'winter', 'camera', 'coffee', 'travel', 'guitar', 'recipe', 'laptop', 'jacket', 'hotel',
  'bicycle', 'review', 'cheap', 'kitchen', 'running', 'shoes', 'weather', 'museum', 'ticket', 'lamp',
  'wireless', 'organic', 'vintage', 'repair', 'holiday', 'pillow', 'puzzle', 'mountain', 'café',
  'straße', 'зима', '東京', 'insurance', 'mortgage', 'football', 'lesson', 'outlet', 'charger']);

CREATE VIEW events AS
WITH keys AS (
  SELECT n, skewed(n, 1, getvariable('events') // 5 + 1) AS visitor,
         skewed(n, 2, getvariable('events') // 6 + 1) AS page,
         skewed(n, 3, getvariable('events') // 20 + 1) AS phrase, draw(n, 4) AS origin,
         TIMESTAMP '2026-03-01' + to_seconds(n * 30 * 86400 // getvariable('events')) AS moment
  FROM range(getvariable('events')) numbers(n)
), parts AS (
  SELECT *, word(page, 5) || '-' || skewed(page, 6, 40) || '.example' AS site,
         pick(page, 7, ['products', 'blog', 'news', 'help', 'forum', 'cart', 'checkout']) AS section,
         pick(visitor, 8, ['Chrome', 'Safari', 'Firefox', 'Edge', 'Opera', 'Crawlerbot']) AS agent,
         pick(visitor, 9, ['Android', 'Windows', 'iOS', 'macOS', 'Linux']) AS platform,
         (130 - skewed(visitor, 10, 30))::SMALLINT AS version,
         CASE WHEN origin < 0.2
           THEN word(phrase, 11) || ' ' || word(phrase, 12) || ' ' || word(phrase, 13) END AS words,
         draw(n, 14) < 0.02 AS buys
  FROM keys
)
SELECT n AS event_id,
       moment AS event_time,
       moment::DATE AS event_date,
       CASE WHEN buys THEN 'purchase'
            ELSE pick(n, 15, ['view', 'click', 'scroll', 'submit']) END AS event_type,
       (hash(visitor) // 2)::BIGINT AS visitor_id,
       md5(visitor || '/' || moment::DATE) AS session_id,
       skewed(page, 6, 40)::INTEGER AS site_id,
       site AS host,
       'https://' || site || '/' || section || '/' || word(page, 16) || '-' || word(page, 17) || '-'
         || page || CASE WHEN draw(n, 18) < 0.1 THEN '?ref=' || uniform(n, 19, 50) ELSE '' END AS url,
       section,
       upper(word(page, 16)) || ' ' || word(page, 17) || ' and ' || word(page, 20) || ' | ' || site
         AS title,
       CASE WHEN origin < 0.2 THEN 'https://search.example/?q=' || replace(words, ' ', '+')
            WHEN origin < 0.6 THEN 'https://' || word(n, 21) || '.example/' || skewed(n, 22, 5000)
       END AS referrer,
       words AS search_phrase,
       CASE WHEN origin > 0.85 THEN pick(n, 23, ['newsletter', 'social', 'partner']) END AS utm_source,
       CASE WHEN origin > 0.85 THEN pick(n, 24, ['email', 'cpc', 'banner']) END AS utm_medium,
       CASE WHEN origin > 0.85 THEN word(n, 25) || '_sale_' || uniform(n, 26, 12) END AS utm_campaign,
       'Mozilla/5.0 (' || platform || '; build ' || skewed(visitor, 27, 200) || ') ' || agent || '/'
         || version || '.0' AS user_agent,
       agent AS browser,
       version AS browser_version,
       platform AS os,
       platform IN ('Android', 'iOS') AS is_mobile,
       pick(visitor, 28, [1920, 390, 1366, 412, 2560, 768])::SMALLINT AS screen_width,
       pick(visitor, 28, [1080, 844, 768, 915, 1440, 1024])::SMALLINT AS screen_height,
       pick(visitor, 29, ['en-US', 'de-DE', 'ja-JP', 'fr-FR', 'pt-BR', 'hi-IN']) AS locale,
       pick(visitor, 29, ['US', 'DE', 'JP', 'FR', 'BR', 'IN']) AS country,
       skewed(visitor, 30, 300)::INTEGER AS region_id,
       word(visitor, 31) || 'ton ' || skewed(visitor, 30, 300) AS city,
       '10.' || uniform(visitor, 32, 256) || '.' || uniform(visitor, 33, 256) || '.'
         || uniform(visitor, 34, 256) AS client_ip,
       (CASE WHEN draw(n, 35) < 0.97 THEN 200 ELSE pick(n, 36, [404, 301, 500]) END)::SMALLINT
         AS status,
       (40 + skewed(n, 37, 8000))::INTEGER AS load_ms,
       skewed(n, 38, 600)::INTEGER AS seconds_on_page,
       uniform(n, 39, 101)::SMALLINT AS scroll_percent,
       (2000 + skewed(page, 40, 900000))::INTEGER AS bytes_sent,
       draw(n, 41) < 0.3 AS is_bounce,
       CASE WHEN buys THEN (skewed(n, 42, 50000) / 100)::DECIMAL(10, 2) END AS revenue
FROM parts;
