"""What a database has in its storage folder, whatever its catalog says."""

from tools import catalog


def files_on_disk(client):
    uri = client.value("SELECT uri FROM axe_catalog.pga_storage WHERE storage_name = 'default'")
    return set(catalog.local_path(uri).rglob("*.parquet"))


def files_in_catalog(client, table):
    return {file.path for file in catalog.data_files(client, table)}
