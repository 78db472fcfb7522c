"""`make bench`: TPC-H against heap and DuckDB; then inserts, changes and keys against heap."""
