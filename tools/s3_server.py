"""A private S3 server: MinIO on loopback, on a free port, behind random keys."""

import contextlib
import http.client
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyarrow import fs

from tools.client import quote
from tools.paths import program

HOST = "127.0.0.1"
REGION = "us-east-1"
STARTUP_SECONDS = 60
# MinIO would otherwise ask its makers for updates, and open a console on every interface.
OFFLINE = {"MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off"}


class S3ServerError(Exception):
    pass


def forbid_instance_metadata() -> None:
    """Keeps S3 libraries, here and in child processes, from asking a cloud for credentials."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@dataclass(frozen=True)
class S3Server:
    port: int
    key_id: str
    secret: str

    @property
    def endpoint(self) -> str:
        return f"{HOST}:{self.port}"

    def create_secret(self, **changes: str | None) -> str:
        """The SQL that gives a database this server's keys and endpoint."""
        arguments = {
            "type": "S3",
            "key_id": self.key_id,
            "secret": self.secret,
            "region": REGION,
            "url_style": "path",
            "endpoint": self.endpoint,
            "use_ssl": "false",
        } | changes
        named = ", ".join(f"{name} => {quote(value)}" for name, value in arguments.items())
        return f"SELECT duckdb.create_simple_secret({named})"

    def file_system(self) -> Any:
        """A pyarrow client, whose paths begin with the bucket."""
        forbid_instance_metadata()
        return fs.S3FileSystem(
            access_key=self.key_id,
            secret_key=self.secret,
            region=REGION,
            scheme="http",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )


@contextlib.contextmanager
def running_s3_server(home: Path) -> Iterator[S3Server]:
    """Keeps its objects and its log in the existing folder `home`."""
    server = S3Server(_free_port(), key_id=secrets.token_hex(10), secret=secrets.token_hex(20))
    keys = {"MINIO_ROOT_USER": server.key_id, "MINIO_ROOT_PASSWORD": server.secret}
    log = home / "minio.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            # MinIO adds [::1] to any address that it is given.
            [program("minio"), "server", f"--address={server.endpoint}", "objects"],
            cwd=home,
            env={"HOME": str(home), "PATH": os.defpath, **OFFLINE, **keys},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + STARTUP_SECONDS
        while not _is_ready(server):
            if process.poll() is not None or time.monotonic() > deadline:
                raise S3ServerError(f"MinIO did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)
        yield server
    finally:
        process.kill()
        process.wait()


def _is_ready(server: S3Server) -> bool:
    with contextlib.closing(http.client.HTTPConnection(HOST, server.port, timeout=5)) as probe:
        try:
            probe.request("GET", "/minio/health/cluster")
            return probe.getresponse().status == http.HTTPStatus.OK
        except OSError:
            return False


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
