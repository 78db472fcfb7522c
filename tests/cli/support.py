"""The tarn command, and a client of its API."""

import base64
import http.client
import json
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import quote, urlsplit

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from tools.paths import program
from tools.server import client_environment

TABLES = "/api/v1/tables"
PASSWORD = "pass:wörd 'x'"
HOSTILE = "a/b?c#d %2F+'\"; DROP TABLE t; <script>\\ é\n"


def run_tarn(*arguments, **environment):
    return subprocess.run(
        [program("tarn"), *arguments],
        env=client_environment() | {"no_proxy": "*"} | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def conninfo_of(server, database, role):
    settings = conninfo_to_dict(server.conninfo(database))
    return make_conninfo(**settings | {"user": role, "password": PASSWORD})


def create_logins(client, *roles):
    for role in roles:
        client.execute(f"CREATE ROLE {role} LOGIN PASSWORD $${PASSWORD}$$")


def segment(text):
    return quote(text, safe="")


def exact_json(text):
    return json.loads(text, parse_float=Decimal)


def make_certificate(folder):
    """A self-signed certificate for loopback, and its key."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *options.split(), "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return certificate, key


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    def ok(self):
        assert self.status == 200, self.text
        return self.json

    def error(self, status):
        """The message of an error that must have this status."""
        assert (self.status, self.json.get("code")) == (status, status), self.text
        return self.json["message"]


class Caller:
    def __init__(self, url, user=None, password=PASSWORD, tls=None):
        self.url, self.tls = url, tls
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        self.headers = {} if user is None else {"Authorization": f"Basic {login}"}

    def request(self, method, path, body=None, headers=None):
        """A body that is not bytes is sent as JSON."""
        address = urlsplit(self.url).netloc
        if self.tls:
            connection = http.client.HTTPSConnection(address, timeout=60, context=self.tls)
        else:
            connection = http.client.HTTPConnection(address, timeout=60)
        sent = dict(self.headers)
        if body is not None:
            patch = "-patch+json" if method == "PATCH" else ""
            sent["Content-Type"] = f"application/json{patch}"
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(method, path, body, sent | (headers or {}))
        with connection.getresponse() as response:
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def patch(self, path, *operations):
        return self.request("PATCH", path, operations)

    def path_of(self, fqn):
        return f"{TABLES}/{self.get(f'{TABLES}/name/{segment(fqn)}').ok()['id']}"
