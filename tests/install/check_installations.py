"""`make test-install`: the last commit works once it is installed and its checkout is gone."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.install.binaries import search_folders
from tests.support.metastore import add_storage
from tests.support.places import S3Place
from tools.paths import ROOT
from tools.private_server import PrivateServer, exported_by
from tools.server import client_environment

QUERY = "SELECT n % 2 AS odd, sum(price) FROM sales GROUP BY 1 ORDER BY 1"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout[-6000:]}\n{result.stderr[-6000:]}"
    return result.stdout


def outside_environment():
    """Without this checkout's programs, and without what its make passes down."""
    folders = os.environ["PATH"].split(":")
    path = ":".join(folder for folder in folders if not Path(folder).is_relative_to(ROOT))
    inherited = {n: v for n, v in client_environment().items() if not n.startswith(("MAKE", "MF"))}
    return inherited | {"PATH": path}


def make_environment(prefix, package, *channels):
    specification = prefix.with_name("wanted.yml")
    wanted = {"channels": [*channels, "conda-forge", "nodefaults"], "dependencies": [package]}
    specification.write_text(json.dumps(wanted))
    run(ROOT / "scripts/sync-env.sh", specification, prefix, env=outside_environment())


def make_install(clone, *arguments):
    # Not optimised: the package's build is, and where files go does not depend on it.
    variables = outside_environment() | {"CMAKE_BUILD_TYPE": "None"}
    run("make", "install", *arguments, cwd=clone, env=variables)


# Each way puts PostgreSQL and Tarn into `prefix`, and returns the environment with the libraries.
def from_package(clone, prefix):
    run("make", "package", cwd=clone, env=outside_environment())
    channel = shutil.move(clone / "build/channel", prefix.with_name("channel"))
    make_environment(prefix, "tarn", channel.as_uri())
    shutil.rmtree(channel)
    return prefix


def from_clone(clone, prefix):
    make_install(clone, f"PREFIX={prefix}")
    return prefix


def by_pg_config(clone, prefix):
    libraries = prefix.with_name("libraries")
    make_environment(prefix, "postgresql=18")
    make_install(clone, f"PREFIX={libraries}", f"PG_CONFIG={prefix}/bin/pg_config")
    assert not (libraries / "bin/postgres").exists()
    return libraries


@pytest.mark.parametrize("install", [from_package, from_clone, by_pg_config])
def test_installation(install, tmp_path, s3):
    clone, prefix, home = tmp_path / "clone", tmp_path / "installed", tmp_path / "server"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    libraries = install(clone, prefix)
    shutil.rmtree(clone)

    for binary in (prefix / "bin/tarn", prefix / "lib/tarn.so"):
        folders = {Path(f.replace("$ORIGIN", str(binary.parent))) for f in search_folders(binary)}
        assert {folder.resolve() for folder in folders} == {prefix / "lib", libraries / "lib"}
    assert {path.name for path in prefix.glob("share/doc/tarn/*")} == {"LICENSE", "NOTICES.md"}

    (tmp_path / "sales.csv").write_text("n,Price\n" + "".join(f"{n},0.25\n" for n in range(4000)))
    variables = {"PATH": f"{prefix}/bin:{os.defpath}"}

    def user_runs(*command):
        return run(*command, cwd=tmp_path, env=variables)

    exported = exported_by(user_runs("tarn", "up", home))
    variables |= exported
    try:
        user_runs("tarn", "import", "sales.csv", "sales")
        assert user_runs("psql", "-XAtc", QUERY) == "0|500.00\n1|500.00\n"
        with PrivateServer(home, exported).connect() as client:
            assert client.explain(QUERY).ran_in_engine
            # Reading from S3 loads httpfs.
            client.execute(s3.create_secret())
            add_storage(client, "cold", S3Place(s3))
            client.set("tarn.default_storage", "cold")
            client.execute("CREATE TABLE far USING lake AS TABLE sales")
            assert client.value("SELECT sum(price * 4) FROM far") == 4000
            mapped = set(Path(f"/proc/{client.pid}/maps").read_text().split())
        assert f"{prefix}/lib/tarn.so" in mapped
        (httpfs,) = [file for file in mapped if file.endswith("/httpfs.duckdb_extension")]
        assert httpfs.startswith(f"{libraries}/")
        assert not [file for file in mapped if file.startswith(f"{ROOT}/")]
        assert "public.sales" in user_runs("tarn", "status")
    finally:
        user_runs("tarn", "down", home)
    for environment in {prefix, libraries}:
        shutil.rmtree(environment)
