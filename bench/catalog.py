"""What the data catalog costs: profiles, usage tracking, and entities among many tables."""

import re
from pathlib import Path
from typing import Any

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, fine_milliseconds, ratio_target
from tools import tpch
from tools.client import Client
from tools.report import print_table, step
from tools.server import Server

DATABASE = "catalog"

MIN_PROFILE_SPEED_UP = 5.0
MAX_TRACKING_RATIO = 1.03
MAX_ENTITY_RATIO = 1.1  # the same, within the noise between two runs
MAX_SEARCH_RATIO = 20.0

PGBENCH_SECONDS_PER_RUN = 15
SELECTS_PER_TURN = 50
# The script of pgbench -S, at scale 1.
SELECT_ONLY = """\\set aid random(1, 100000)
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
"""
FEW_TABLES = 100
CALLS_PER_RUN = 20
ENTITY = "SELECT openmetadata.table_entity('table_1')"
SEARCHES = {"a few tables": "table_77 note_77", "every table": "customer"}

type Rows = list[list[str]]


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether both profiles were the same."""
    server.create_database(DATABASE)
    rows, same = _profiles(server, workspace.tpch_data(options.scale))
    rows += [_tracking(server, options.runs), *_many_tables(server, options)]
    print(f"\nThe catalog at scale {options.scale:g}, {options.threads} threads\n")
    print_table(TARGET_HEADER, rows)
    return same


def _profiles(server: Server, data: Path) -> tuple[Rows, bool]:
    """Once each: a profile is some 40 queries, and the first warms the table for the others."""
    profiles: list[Any] = []
    times = []
    for method in ("lake", "heap"):
        with server.connect(DATABASE) as client, step(f"Profiling lineitem as a {method} table"):
            client.execute(f"CREATE SCHEMA {method}; SET search_path = {method}")
            client.set("default_table_access_method", method)
            tpch.load(client, data, ("lineitem",))
            client.execute("VACUUM (ANALYZE) lineitem")
            client.execute("CHECKPOINT")
            answer, seconds = client.best_of(
                1, "SELECT openmetadata.profile('lineitem') - 'profileDate'"
            )
            profiles.append(answer.rows)
            times.append(seconds)
    same = profiles[0] == profiles[1]
    name = "profile of lineitem / heap's"
    return [
        ratio_target(name, times[0], times[1], 1 / MIN_PROFILE_SPEED_UP, fine_milliseconds),
        check_target("the two profiles", "same" if same else "DIFFER", "same", same),
    ], same


def _tracking(server: Server, runs: int) -> list[str]:
    """One connection switches every few milliseconds, since a machine's speed drifts by more than
    the effect.
    """
    server.run_client("pgbench", DATABASE, "--initialize", "--quiet")
    flags = ["--no-vacuum", f"--time={runs * PGBENCH_SECONDS_PER_RUN}"]
    for setting in ("on", "off"):
        script = server.home / f"tracking-{setting}.sql"
        script.write_text(f"SET tarn.track_usage = {setting};\n" + SELECT_ONLY * SELECTS_PER_TURN)
        flags.append(f"--file={script}")
    with server.connect() as client, step("Running pgbench with and without tracking"):
        client.execute("CHECKPOINT")
        output = server.run_client("pgbench", DATABASE, *flags)
    turns = re.findall(r" - latency average = ([\d.]+) ms", output)
    on, off = (float(turn) / 1000 / SELECTS_PER_TURN for turn in turns)
    return ratio_target("pgbench -S tracked / not", on, off, MAX_TRACKING_RATIO, fine_milliseconds)


def _add_tables(client: Client, count: int) -> None:
    """Each has a key, comments and a row, and has been used."""
    client.execute(
        f"""DO $do$ BEGIN FOR i IN 1 .. {count} LOOP
              EXECUTE format($$
                CREATE TABLE table_%1$s (id int PRIMARY KEY, customer_id bigint,
                  made_at timestamptz, amount numeric(12,2), note_%1$s varchar(80));
                COMMENT ON TABLE table_%1$s IS 'What customers ordered in region %1$s.';
                INSERT INTO table_%1$s VALUES (1, 2, now(), 3, 'first')$$, i);
              IF i % 100 = 0 THEN COMMIT; END IF;
            END LOOP; END $do$"""
    )
    client.execute("SELECT openmetadata.flush_usage()")
    client.execute("ANALYZE")
    client.execute("CHECKPOINT")


def _many_tables(server: Server, options: Options) -> Rows:
    for database in ("catalog_few", "catalog_many"):
        server.create_database(database)
    with server.connect("catalog_few") as few, server.connect("catalog_many") as many:
        with step(f"Making {options.tables:,} tables"):
            _add_tables(few, FEW_TABLES)
            _add_tables(many, options.tables)
        calls = options.runs * CALLS_PER_RUN
        pairs = [[each.best_of(1, ENTITY)[1] for each in (many, few)] for _ in range(calls)]
        entity, among_few = map(min, zip(*pairs, strict=True))
        name = f"an entity among {options.tables:,} tables / {FEW_TABLES}"
        rows = [ratio_target(name, entity, among_few, MAX_ENTITY_RATIO, fine_milliseconds)]
        for matches, words in SEARCHES.items():
            _, seconds = many.best_of(calls, f"SELECT count(*) FROM openmetadata.search('{words}')")
            name = f"a search that finds {matches} / an entity"
            rows.append(ratio_target(name, seconds, entity, MAX_SEARCH_RATIO, fine_milliseconds))
    return rows
