"""How TPC-H's time grows with ten times the data, in Tarn and in DuckDB."""

from bench import analytics, workspace
from bench.analytics import LAKE, NATIVE, PARQUET
from bench.duckdb_process import on_own_format, on_parquet
from bench.options import Options
from bench.race import Race, all_agree, print_races, race_checks, totals
from bench.results import TARGET_HEADER, ratio_target
from tools import tpch
from tools.report import print_table
from tools.server import Server

FACTOR = 10
MAX_GROWTH_RATIO = 1.0


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the same."""
    scale = options.scale * FACTOR
    with workspace.running_server(scale, options) as larger:
        # Both are loaded first, so that the two measurements are close in time.
        analytics.load(server, LAKE, options.scale)
        analytics.load(larger, LAKE, scale)
        small, _ = _measure(server, options)
        large, peak_memory = _measure(larger, options)

    for each, races in ((options.scale, small), (scale, large)):
        print(f"\nTPC-H at scale {each:g}, {options.threads} threads, {options.memory_limit} MB\n")
        print_races(races, [PARQUET, NATIVE])
    growth = {name: seconds / totals(small)[name] for name, seconds in totals(large).items()}
    rows = [
        *(
            ratio_target(f"growth / {name}", growth["Tarn"], growth[name], MAX_GROWTH_RATIO, _times)
            for name in (PARQUET, NATIVE)
        ),
        analytics.memory_target(f"memory at scale {scale:g}", peak_memory, options),
        *race_checks(small + large),
    ]
    print_table(TARGET_HEADER, rows)
    print()
    return all_agree(small + large)


def _measure(server: Server, options: Options) -> tuple[list[Race], int]:
    workspace.prewarm(server, LAKE, tpch.TABLES)
    with (
        server.connect(LAKE) as lake,
        on_parquet(server, LAKE, tpch.TABLES, options) as parquet,
        on_own_format(server, LAKE, tpch.TABLES, options) as native,
    ):
        races = analytics.race_queries(options, lake, {PARQUET: parquet, NATIVE: native})
        return races, lake.peak_memory()


def _times(factor: float) -> str:
    return f"{factor:.2f}x"
