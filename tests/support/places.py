"""Empty directories for storages, on disk or in a bucket, with one way to fill and list them."""

import itertools
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

BUCKET = "lake"

_numbers = itertools.count()


def parquet(table, **options):
    """The bytes of a file as pyarrow writes it, from an Arrow table or a dict of columns."""
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(table), sink, **options)
    return sink.getvalue().to_pybytes()


class LocalPlace:
    """Lies beside a server's home, and goes with it."""

    def __init__(self, server):
        self.root = Path(tempfile.mkdtemp(dir=server.home.parent))
        self.root.chmod(0o777)  # the server may run as another user
        self.uri = f"{self.root.as_uri()}/"
        for name in ("scratch", "in"):
            self.make_directory(name)

    def make_directory(self, path):
        (self.root / path).mkdir(parents=True, exist_ok=True)
        (self.root / path).chmod(0o777)

    def put(self, path, content):
        self.make_directory(Path(path).parent)
        (self.root / path).write_bytes(content)

    def get(self, path):
        return (self.root / path).read_bytes()

    def remove(self, path):
        (self.root / path).unlink()

    def files(self):
        return {str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file()}


class S3Place:
    def __init__(self, s3):
        self._fs = s3.file_system()
        self._fs.create_dir(BUCKET)
        self._root = f"{BUCKET}/place-{next(_numbers)}"
        self.uri = f"s3://{self._root}/"

    def put(self, path, content):
        with self._fs.open_output_stream(f"{self._root}/{path}", compression=None) as stream:
            stream.write(content)

    def get(self, path):
        with self._fs.open_input_file(f"{self._root}/{path}") as file:
            return file.read()

    def remove(self, path):
        self._fs.delete_file(f"{self._root}/{path}")

    def files(self):
        selector = fs.FileSelector(self._root, recursive=True, allow_not_found=True)
        found = self._fs.get_file_info(selector)
        return {each.path.removeprefix(f"{self._root}/") for each in found if each.is_file}
