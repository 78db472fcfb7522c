-- The S3 secret: src/catalog/secrets.h. AXE has these functions from pg_duckdb, hence the schema.
CREATE SCHEMA duckdb;
GRANT USAGE ON SCHEMA duckdb TO PUBLIC;

CREATE FOREIGN DATA WRAPPER tarn_secret;

CREATE FUNCTION duckdb.create_simple_secret(
  type text, key_id text, secret text, session_token text = '', region text = '',
  url_style text = '', provider text = '', endpoint text = '', scope text = '',
  validation text = '', use_ssl text = '') RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_create_simple_secret';

CREATE FUNCTION duckdb.show_simple_secret()
  RETURNS TABLE (secret_name text, secret_type text, options text)
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_show_simple_secret';

CREATE FUNCTION duckdb.drop_simple_secret(type text) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_drop_simple_secret';

