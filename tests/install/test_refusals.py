"""`make install` refuses what cannot work before it fetches or builds anything."""

import subprocess

import pytest

from tools.paths import ROOT


def refusal(*arguments):
    result = subprocess.run(
        [ROOT / "scripts/install.sh", *arguments], capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 2, result
    return result.stderr


def test_prefix(tmp_path):
    assert "PREFIX=DIR" in refusal("")
    (tmp_path / "mine.txt").touch()
    assert "must be new, empty or a conda environment" in refusal(tmp_path)
    assert "no program" in refusal(tmp_path / "new", tmp_path / "pg_config")
    assert list(tmp_path.iterdir()) == [tmp_path / "mine.txt"]


@pytest.mark.parametrize(
    ("version", "headers", "words"),
    [
        ("17.4", ".", "belongs to PostgreSQL 17.4"),
        ("18.1", "absent", "server headers"),
        ("18.1", ".", "may not write"),
    ],
)
def test_another_postgres(tmp_path, version, headers, words):
    (tmp_path / "postgres.h").touch()
    pg_config = tmp_path / "pg_config"
    pg_config.write_text(f"""#!/bin/sh
        case $1 in
          --version) echo PostgreSQL {version} ;;
          --includedir-server) echo "$(dirname "$0")/{headers}" ;;
          *) echo "$(dirname "$0")/absent" ;;
        esac""")
    pg_config.chmod(0o700)
    assert words in refusal(tmp_path / "new", pg_config)
    assert not (tmp_path / "new").exists()
