"""pgbench's standard script runs on lake tables, and the balances add up."""

CLIENTS, TRANSACTIONS = 4, 40
PROTOCOLS = ("simple", "prepared")


def test_balances_add_up(server, twin):
    twin.lake.execute(f"ALTER DATABASE {twin.database} SET default_table_access_method = lake")
    server.run_client("pgbench", twin.database, "--initialize")
    for protocol in PROTOCOLS:
        server.run_client(
            "pgbench",
            twin.database,
            *(f"--client={CLIENTS}", f"--transactions={TRANSACTIONS}", f"--protocol={protocol}"),
            *("--no-vacuum", "--random-seed=1"),
        )

    assert twin.lake.value("SELECT count(*) FROM axe_catalog.pga_table") == 4
    for _ in twin.each_level():
        changes = twin.lake.value("SELECT count(*) FROM pgbench_history")
        assert changes == CLIENTS * TRANSACTIONS * len(PROTOCOLS)
        for table in ("accounts", "tellers", "branches"):
            key, balance = f"{table[0]}id", f"{table[0]}balance"
            assert twin.lake.rows(
                f"SELECT {key}, {balance} FROM pgbench_{table} WHERE {balance} <> 0 ORDER BY 1"
            ) == twin.lake.rows(
                f"""SELECT {key}, sum(delta) FROM pgbench_history
                    GROUP BY 1 HAVING sum(delta) <> 0 ORDER BY 1"""
            )
