def test_describe(shop):
    lake, heap = (
        shop.server.run_client(
            "psql",
            shop.database,
            "-X",
            script=f"SET search_path = {side};\n"
            "\\set ON_ERROR_STOP\n\\d+ orders\n\\d+ customers\n\\d+ by_day",
        )
        for side in ("lake", "heap")
    )
    assert lake.count("Access method: lake") == 2
    assert all(words in lake for words in ("In euros", "by_day", "Referenced by", "numeric(10,2)"))
    assert lake.replace("lake", "heap") == heap
