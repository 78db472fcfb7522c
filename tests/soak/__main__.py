"""The long forms of the tests of faults and of histories. See docs/reliability.md."""

import argparse
import itertools
import secrets
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.iceberg.readers import pyiceberg_process
from tests.soak.faults.trials import Counts, running_trials
from tests.soak.histories.rounds import run_round, running_history_server
from tools.s3_server import forbid_instance_metadata, running_s3_server

ROUND_SECONDS = 15


def soak_faults(seed, deadline, report):
    """A failure leaves damage behind, so another server takes over."""
    counts, seeds = Counts(), itertools.count(seed)

    def run_until_failure(s3, pyiceberg):
        with running_trials(s3, pyiceberg, next(seeds), counts) as trials:
            while time.monotonic() < deadline:
                trials.run_random()
            trials.require(trials.sweep(), "at the end")

    with (
        tempfile.TemporaryDirectory() as home,
        running_s3_server(Path(home)) as s3,
        pyiceberg_process() as pyiceberg,
    ):
        while time.monotonic() < deadline:
            report(lambda: run_until_failure(s3, pyiceberg))
    return vars(counts)


def soak_histories(seed, deadline, report):
    counts, seeds = Counter(), itertools.count(seed)
    with running_history_server() as server:
        while time.monotonic() < deadline:
            report(lambda: counts.update(run_round(server, next(seeds), ROUND_SECONDS), rounds=1))
    return {"histories": counts}


PARTS = {"faults": soak_faults, "histories": soak_histories}


def describe(counts):
    return ", ".join(f"{count:,} {what}" for what, count in counts.most_common())


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--faults", type=float, default=10, metavar="MINUTES")
    parser.add_argument("--histories", type=float, default=30, metavar="MINUTES")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    forbid_instance_metadata()
    failures = []

    def report(attempt):
        try:
            attempt()
        except Exception as failure:
            failures.append(failure)
            traceback.print_exception(failure, limit=-4, chain=False)

    for name, soak in PARTS.items():
        if minutes := getattr(arguments, name):
            print(f"{name}: {minutes:g} minutes from seed {arguments.seed}", flush=True)
            summary = soak(arguments.seed, time.monotonic() + 60 * minutes, report)
            for title, counts in summary.items():
                print(f"  {title}: {describe(counts)}", flush=True)
    print(f"{len(failures)} failures")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
