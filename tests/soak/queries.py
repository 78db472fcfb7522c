"""The long form of tests/test_random_queries.py. See docs/reliability.md."""

import argparse
import itertools
import secrets
import sys
import time

import psycopg

from tests.support.random_rounds import Round, Tally, can_run
from tests.support.servers import server_with_english
from tools.s3_server import forbid_instance_metadata

QUERIES_PER_ROUND = 400


def soak_queries(first_seed, queries, deadline):
    """Until so many answers have been compared. Returns the number of differences."""
    tally, differences = Tally(), 0

    def goes_on():
        return tally.counts["compared"] < queries and time.monotonic() < deadline

    with server_with_english() as server:
        for seed in itertools.takewhile(lambda _: goes_on(), itertools.count(first_seed)):
            if not can_run(server, seed):
                continue
            try:
                with Round.in_new_database(server, seed) as round_:
                    round_.run(QUERIES_PER_ROUND, tally, goes_on)
            except (psycopg.Error, AssertionError) as error:
                log = server.log.read_text(errors="replace")[-4000:]
                tally.differences.append(f"-- Seed {seed} broke off: {error}\n{log}")
                server.crash()  # PostgreSQL can overlook a request to stop while it recovers
                server.start()
            differences += len(tally.differences)
            while tally.differences:
                print(tally.differences.pop(), end="\n\n")
            counts = ", ".join(f"{count:,} {what}" for what, count in tally.counts.most_common())
            print(f"Through seed {seed}: {counts}, {differences} differences", flush=True)
    return differences


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak.queries", description=__doc__)
    parser.add_argument("--queries", type=int, default=100_000)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    forbid_instance_metadata()
    deadline = time.monotonic() + 60 * arguments.minutes
    sys.exit(bool(soak_queries(arguments.seed, arguments.queries, deadline)))


if __name__ == "__main__":
    main()
