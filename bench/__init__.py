"""`make bench`: TPC-H on Tarn, on indexed heap tables, and on DuckDB over Tarn's own files."""
