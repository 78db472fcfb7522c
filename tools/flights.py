"""Three million US flights of 2001 and their airports, from vega-datasets (BSD-3-Clause)."""

import hashlib
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

from tools.paths import program

PACKAGE = "vega-datasets@3.3.1"
SHA256 = "d357ea6b28c5b6771158e6ca8b33b40533ccfbe863a0a084c5644004260ef5de"

TABLES = ("flights", "airports")


class FetchError(Exception):
    pass


def fetch(folder: Path) -> dict[str, Path]:
    """The CSV file of each table, downloaded into `folder` unless it is there."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _unpack(_download(Path(scratch))).rename(folder)
    return {table: folder / f"{table}.csv" for table in TABLES}


def _download(folder: Path) -> Path:
    npm = [program("node"), program("npm")]
    options = ["--loglevel=error", "--ignore-scripts", "--no-update-notifier"]
    result = subprocess.run(
        [*npm, "pack", *options, PACKAGE], cwd=folder, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise FetchError(f"npm could not fetch {PACKAGE}:\n{result.stderr}")
    (tarball,) = folder.glob("*.tgz")
    found = hashlib.sha256(tarball.read_bytes()).hexdigest()
    if found != SHA256:
        raise FetchError(f"{PACKAGE} has SHA-256 {found}, not {SHA256}")
    return tarball


def _unpack(tarball: Path) -> Path:
    data = tarball.parent / "package" / "data"
    with tarfile.open(tarball) as archive:
        for name in ("flights-3m.parquet", "airports.csv"):
            archive.extract(f"package/data/{name}", tarball.parent, filter="data")
    parquet = data / "flights-3m.parquet"
    pyarrow.csv.write_csv(pyarrow.parquet.read_table(parquet), data / "flights.csv")
    parquet.unlink()
    return data
