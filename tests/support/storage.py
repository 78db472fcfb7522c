"""What a database has in its storage folder, whatever its catalog says."""

from pathlib import Path

from tools import catalog


def files_on_disk(client):
    database = client.value("SELECT oid FROM pg_database WHERE datname = current_database()")
    return set(Path(client.value("SHOW data_directory"), "tarn", str(database)).rglob("*.parquet"))


def files_in_catalog(client, table):
    return {file.path for file in catalog.data_files(client, table)}
