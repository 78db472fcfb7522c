"""metastore.files lists a table's live files, and metastore.verify says what is wrong with them."""

from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.maintenance import insert, live_paths
from tests.support.twin import Twin
from tools import catalog


@pytest.fixture
def files(lake):
    """Two live files, after one that has ended, and an inlined batch."""
    lake.execute("SET tarn.inline_rows = 10; CREATE TABLE t (id int, n int)")
    for statement in (insert(1, 99), "TRUNCATE t", insert(1, 20), insert(21, 50), insert(51, 52)):
        lake.execute(statement)
    lake.execute("DELETE FROM t WHERE id IN (1, 2, 21, 51)")
    lake.execute("UPDATE t SET n = 0 WHERE id = 3")
    return [file.path for file in catalog.data_files(lake, "t")]


def problems(lake):
    query = "SELECT table_name::text, data_file_id, path, problem FROM metastore.verify('t')"
    return lake.rows(f"{query} ORDER BY 2")


def test_files_are_listed_with_paths_rows_bytes_and_deleted_rows(lake, files):
    first, second = files
    assert lake.rows("SELECT * FROM metastore.files('t') ORDER BY data_file_id") == [
        ("t", 3, str(first), 20, first.stat().st_size, 3),
        ("t", 4, str(second), 30, second.stat().st_size, 1),
    ]
    assert problems(lake) == []


def test_name_is_looked_up_in_main_first(lake, files):
    lake.execute("CREATE TABLE main.t (id int)")
    count = "SELECT count(*) FROM metastore.files({})"
    assert lake.value(count.format("'t'")) == 0
    assert lake.value(count.format("'lake.t'")) == len(files)
    assert lake.value(count.format("'t'::regclass")) == len(files)


def test_each_kind_of_damage_is_named(lake, files):
    path = files[1]
    content = path.read_bytes()
    for damaged, word in (
        (None, "missing"),
        (content[:-1], "size"),
        (content[:10] + bytes([content[10] ^ 1]) + content[11:], "CRC-32"),
    ):
        path.unlink()
        if damaged:
            path.write_bytes(damaged)
        ((*file, problem),) = problems(lake)
        assert file == ["t", 4, str(path)]
        assert word in problem
        path.write_bytes(content)
        assert problems(lake) == []


def test_wrong_row_count_is_named(twin, lake, files):
    lake.execute(
        """UPDATE axe_catalog.pga_data_file SET record_count = 31, row_id_runs[2] = 31
           WHERE data_file_id = 4"""
    )
    ((*file, problem),) = problems(twin.connect("lake"))  # which has not cached the file list
    assert file == ["t", 4, str(files[1])]
    assert "rows" in problem


def test_one_bad_file_does_not_hide_the_next(lake, files):
    for path in files:
        path.unlink()
    assert [path for _, _, path, _ in problems(lake)] == list(map(str, files))


def test_paths_are_in_the_databases_encoding_or_else_percent_encoded(server):
    options = "TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'"
    with Twin.in_new_database(server, "latin1_paths", options) as twin:
        lake = twin.lake
        folder = server.home / "日本"
        folder.mkdir()
        folder.chmod(0o777)
        uri = f"{folder.as_uri()}/"
        lake.execute(
            f"""SET tarn.inline_rows = 0; SET tarn.min_storage_space = 0;
                CREATE TABLE t AS SELECT 1 AS a;
                SELECT metastore.add_storage('far', '{uri}', '{uri}');
                SET tarn.default_storage = far; CREATE TABLE far AS TABLE t"""
        )
        (path,) = live_paths(lake)
        assert "é" in str(path)
        path.unlink()
        assert lake.value("SELECT path FROM metastore.verify('t')") == str(path)
        assert Path(unquote(lake.value("SELECT path FROM metastore.files('far')"))).exists()
