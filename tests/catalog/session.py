"""A connection, with the calls of schema openmetadata that tests make most."""

import json

from tests.support.metastore import acting_as
from tests.support.openmetadata import checked
from tests.support.twin import assert_fails
from tools.client import quote


def by_name(items):
    return {item["name"]: item for item in items}


def changes(entity):
    """Its changeDescription as {name: (old, new)}, with lists and references parsed."""

    def parsed(value):
        return json.loads(value) if isinstance(value, str) and value[:1] in "[{" else value

    found = {}
    description = entity["changeDescription"]
    for kind, keys in (
        ("fieldsAdded", {"newValue"}),
        ("fieldsUpdated", {"oldValue", "newValue"}),
        ("fieldsDeleted", {"oldValue"}),
    ):
        for change in description[kind]:
            assert change.keys() == {"name", *keys}
            old, new = found.get(change["name"], (None, None))
            found[change["name"]] = (
                parsed(change.get("oldValue", old)),
                parsed(change.get("newValue", new)),
            )
    return found


class Session:
    def __init__(self, client):
        self.client = client
        self.execute, self.rows, self.value = client.execute, client.rows, client.value
        self.warnings = []
        client.connection.add_notice_handler(self._note)

    def _note(self, notice):
        if notice.severity_nonlocalized == "WARNING":
            self.warnings.append(notice.message_primary)

    def clear(self):
        """Drops all that a test has made, and asserts that it recorded all its versions."""
        self.execute(
            """SELECT openmetadata.flush_usage();
               DO $$ DECLARE each text; BEGIN
                 FOR each IN SELECT oid::regnamespace FROM pg_namespace WHERE nspname = 'public'
                   OR oid > (SELECT oid FROM pg_namespace WHERE nspname = 'openmetadata_internal')
                   AND nspname NOT LIKE 'pg\\_%'
                 LOOP EXECUTE 'DROP SCHEMA ' || each || ' CASCADE'; END LOOP;
               END $$;
               CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO PUBLIC"""
        )
        self.execute("DELETE FROM openmetadata_internal.entity")
        warnings, self.warnings = self.warnings, []
        assert not warnings, warnings

    def acting_as(self, role):
        return acting_as(self, role)

    def sql(self, function, *arguments):
        texts = [json.dumps(a) if isinstance(a, dict) else a for a in arguments]
        listed = ", ".join(quote(None if text is None else str(text)) for text in texts)
        return f"SELECT * FROM openmetadata.{function}({listed})"

    def call(self, function, *arguments):
        return self.value(self.sql(function, *arguments))

    def call_rows(self, function, *arguments):
        return self.rows(self.sql(function, *arguments))

    def refuses(self, sqlstate, function, *arguments):
        return assert_fails(self.client, self.sql(function, *arguments), sqlstate)

    def entity(self, table, dialect="0.9"):
        return checked(self.call("table_entity", table, dialect), dialect)

    def columns(self, table, dialect="0.9"):
        return by_name(self.entity(table, dialect)["columns"])

    def versions(self, table):
        return [checked(version) for (version,) in self.call_rows("versions", table)]

    def metrics(self, table):
        """Takes a profile, and returns it by column."""
        profile = checked(self.call("profile", table), schema="table#tableProfile")
        return by_name(profile["columnProfile"])

    def flushed(self, table, dialect="0.9"):
        self.call("flush_usage")
        return self.entity(table, dialect)

    def edges(self, table, upstream=1, downstream=1):
        """The upstream and the downstream edges, as sorted lists of "from>to"."""
        graph = checked(self.call("lineage", table, upstream, downstream), schema="entityLineage")
        names = {n["id"]: n["name"].rpartition(".")[2] for n in [graph["entity"], *graph["nodes"]]}
        assert len(names) == len(graph["nodes"]) + 1
        return tuple(
            sorted(f"{names[edge['fromEntity']]}>{names[edge['toEntity']]}" for edge in graph[side])
            for side in ("upstreamEdges", "downstreamEdges")
        )
