"""A stand-in for an OpenMetadata 1.x server, with the routes that publishing uses.

It validates each body with OpenMetadata's own schemas, and refuses references to what it lacks. As
the real server does, it appends profiles, and adds each usage count to the database's.
"""

import contextlib
import json
import re
import threading
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

from tests.cli.support import exact_json
from tests.support.openmetadata import violations

TOKEN = "secret.jwt-token"
NAME = "([^/]+)"
# By collection: the schema of its requests, and the member and collection of its parent.
COLLECTIONS = {
    "services/databaseServices": ("createDatabaseService", None, None),
    "databases": ("createDatabase", "service", "services/databaseServices"),
    "databaseSchemas": ("createDatabaseSchema", "database", "databases"),
    "tables": ("createTable", "databaseSchema", "databaseSchemas"),
    "classifications": (None, None, None),
    "tags": (None, "classification", "classifications"),
    "users": (None, None, None),
    "teams": (None, None, None),
}
COLLECTION = f"({'|'.join(COLLECTIONS)})"
DETAILS = {
    "tableProfile": "createTableProfile",
    "dataModel": "table#dataModel",
    "joins": "table#tableJoins",
    "sampleData": "table#tableData",
}


class RefusalError(Exception):
    """The arguments are a status and a message."""


def fqn_of(parent, name):
    return ".".join(filter(None, [parent, f'"{name}"' if "." in name else name]))


class StandIn:
    def __init__(self):
        self.entities = defaultdict(dict)  # by collection and FQN
        self.details = defaultdict(dict)  # by table id and kind
        self.edges = set()
        self.database_usage = 0
        self.changes = []
        self.requests = []
        self.fault = lambda request, body: None  # may return a status to answer with

    def table(self, name):
        """With its details."""
        (table,) = (t for t in self.entities["tables"].values() if t["name"] == name)
        return table | self.details[table["id"]]

    def add(self, collection, **entity):
        return self._put(json.dumps(entity), collection)

    def answer(self, method, target, headers, text):
        request = f"{method} {target.removeprefix('/api/v1')}"
        self.requests.append(request)
        if headers["Authorization"] != f"Bearer {TOKEN}":
            raise RefusalError(401, f"bad {headers['Authorization']}")
        if status := self.fault(request, text):
            raise RefusalError(status, f"failed for {headers['Authorization']}\n\x1b[2J")
        assert not text or headers["Content-Type"] == "application/json"
        for pattern, handler in [
            (f"GET /{COLLECTION}/name/{NAME}", self._get),
            (f"PUT /{COLLECTION}", self._put),
            (f"GET /tables/{NAME}/tableProfile/latest", self._get_profile),
            (f"PUT /tables/{NAME}/({'|'.join(DETAILS)})", self._put_detail),
            (f"GET /usage/table/{NAME}", self._get_usage),
            (f"POST /usage/table/{NAME}", self._post_usage),
            ("PUT /lineage", self._put_lineage),
            (f"DELETE /tables/name/{NAME}", self._delete),
        ]:
            if found := re.fullmatch(pattern, request.partition("?")[0]):
                return handler(text, *map(unquote, found.groups()))
        raise RefusalError(405, request)

    def _valid(self, text, schema):
        if schema and (found := violations(json.loads(text), "1.x", schema)):
            raise RefusalError(400, found[0])
        return exact_json(text)

    def _store(self, place, key, value):
        if place.get(key) != value:
            self.changes.append(key)
        place[key] = value

    def _get(self, _, collection, fqn):
        if fqn not in self.entities[collection]:
            raise RefusalError(404, f"{collection} instance for {fqn} not found")
        return self.entities[collection][fqn]

    def _by_id(self, collection, wanted):
        found = [each for each in self.entities[collection].values() if each["id"] == wanted]
        return found[0] if found else self._get("", collection, wanted)

    def _check_columns(self, fqns):
        tables = self.entities["tables"].items()
        known = {fqn_of(fqn, column["name"]) for fqn, t in tables for column in t["columns"]}
        if unknown := set(fqns) - known:
            raise RefusalError(400, f"Invalid fully qualified column name {unknown}")

    def _put(self, text, collection):
        schema, parent, parents = COLLECTIONS[collection]
        body = self._valid(text, schema)
        if parent:
            self._get("", parents, body[parent])
        for holder in [body, *body.get("columns", [])]:
            for label in holder.get("tags", []):
                self._get("", "tags", label["tagFQN"])
        for owner in body.get("owners", []):
            self._by_id(owner["type"] + "s", owner["id"])
        for constraint in body.get("tableConstraints", []):
            self._check_columns(constraint.get("referredColumns", []))
        fqn = fqn_of(body.get(parent), body["name"])
        entity = body | {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, collection + fqn)), "fqn": fqn}
        self._store(self.entities[collection], fqn, entity)
        return entity

    def _get_profile(self, _, fqn):
        profiles = self.details[self._get("", "tables", fqn)["id"]].get("tableProfile")
        return {"profile": profiles[-1]["tableProfile"]} if profiles else {}

    def _put_detail(self, text, table_id, kind):
        table, body = self._by_id("tables", table_id), self._valid(text, DETAILS[kind])
        details = self.details[table_id]
        joins = body.get("columnJoins", [])
        own = [join["columnName"] for join in joins]
        own += [profile["name"] for profile in body.get("columnProfile", [])]
        own += body["columns"] if kind == "sampleData" else []
        self._check_columns(fqn_of(table["fqn"], name) for name in own)
        self._check_columns(w["fullyQualifiedName"] for join in joins for w in join["joinedWith"])
        if kind == "tableProfile":
            body = [*details.get(kind, []), body]
        elif kind == "joins":
            body = details.get(kind, {}) | {body["startDate"]: joins}
        self._store(details, kind, body)
        return table

    def _get_usage(self, _, table_id):
        days = self.details[table_id].get("usage", {})
        return {"usage": [{"date": day, "dailyStats": {"count": n}} for day, n in days.items()]}

    def _post_usage(self, text, table_id):
        self._by_id("tables", table_id)
        body = json.loads(text)
        assert body.keys() == {"date", "count"}
        self.details[table_id].setdefault("usage", {})[body["date"]] = body["count"]
        self.database_usage += body["count"]
        self.changes.append("usage")

    def _put_lineage(self, text):
        edge = self._valid(text, "addLineage")["edge"]
        ends = (self._by_id("tables", edge[end]["id"]) for end in ("fromEntity", "toEntity"))
        self.edges.add(tuple(table["name"] for table in ends))

    def _delete(self, _, fqn):
        self._get("", "tables", fqn)
        self.changes.append(fqn)
        return self.entities["tables"].pop(fqn)


@contextlib.contextmanager
def running_stand_in(tls=None):
    stand_in = StandIn()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            text = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            try:
                status, answer = 200, stand_in.answer(self.command, self.path, self.headers, text)
            except RefusalError as refusal:
                status, answer = refusal.args[0], {"message": refusal.args[1]}
            body = b"" if answer is None else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/redirected")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        stand_in.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield stand_in
        finally:
            server.shutdown()
