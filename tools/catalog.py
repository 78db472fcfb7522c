"""Finds a lake table's files through axe_catalog, as any outside reader would."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlparse

from tools.client import Client


@dataclass(frozen=True)
class DataFile:
    path: Path
    record_count: int
    size: int
    crc32: int


def local_path(uri: str) -> Path:
    return Path(unquote(urlparse(uri).path))


def table_id(client: Client, table: str) -> int:
    found: int = client.value(
        """
        SELECT t.table_id
        FROM pg_class c
        JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN axe_catalog.pga_schema s ON s.schema_name = n.nspname AND s.end_snapshot IS NULL
        JOIN axe_catalog.pga_table t ON (t.schema_id, t.table_name) = (s.schema_id, c.relname)
        WHERE c.oid = %s::regclass AND t.end_snapshot IS NULL
        """,
        table,
    )
    return found


def data_files(client: Client, table: str) -> list[DataFile]:
    """The live files of a table, in their order."""
    rows = client.rows(
        """
        SELECT s.uri, t.path || f.path, f.record_count, f.file_size_bytes, f.checksum_crc32
        FROM axe_catalog.pga_data_file f
        JOIN axe_catalog.pga_table t ON t.table_id = f.table_id AND t.end_snapshot IS NULL
        JOIN axe_catalog.pga_storage s ON s.storage_id = t.storage_id AND s.end_snapshot IS NULL
        WHERE f.table_id = %s AND f.end_snapshot IS NULL
        ORDER BY f.file_order
        """,
        table_id(client, table),
    )
    return [DataFile(local_path(uri) / path, *rest) for uri, path, *rest in rows]


def lake_size(client: Client, tables: Sequence[str]) -> int:
    """The bytes that the files of lake tables take on disk."""
    return sum(file.path.stat().st_size for table in tables for file in data_files(client, table))
