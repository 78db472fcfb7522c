"""Whether a connection grows over 100,000 statements."""

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, ratio_target
from tools.long_session import LongSession
from tools.report import megabytes, print_table, step
from tools.server import Server

DATABASE = "connection"

STATEMENTS = 100_000
EARLY = 10_000
MAX_RATIO = 1.1


def report(server: Server, options: Options) -> bool:
    """Measures and prints. A wrong answer raises."""
    server.create_database(DATABASE)
    with (
        step(f"Running {STATEMENTS:,} statements"),
        workspace.without_fsync(server, options),
        server.connect(DATABASE) as client,
    ):
        session = LongSession(client)
        early, late = session.run(EARLY), session.run(STATEMENTS - EARLY)
    print(f"\nOne connection after {STATEMENTS:,} statements, against after {EARLY:,}\n")
    measures = [
        ("private memory", late.private_bytes, early.private_bytes),
        ("of that, in memory contexts", late.context_bytes, early.context_bytes),
    ]
    print_table(TARGET_HEADER, [ratio_target(*each, MAX_RATIO, megabytes) for each in measures])
    print()
    return True
