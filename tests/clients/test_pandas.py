import pandas as pd

from tests.clients.support import SUMMARY, access_method, sqlalchemy_engine

FRAME = pd.DataFrame(
    {
        "n": range(1500),
        "ratio": [n / 7 if n % 9 else None for n in range(1500)],
        "label": [f"é{n}" for n in range(1500)],
        "at": pd.date_range("2024-03-30", periods=1500, freq="h", tz="UTC"),
    }
)


def test_frames_come_back_as_they_were_written(shop, on_both):
    def round_trip(conninfo):
        with sqlalchemy_engine(conninfo) as engine:
            FRAME[:5].to_sql("frame", engine, index=False)
            FRAME[:1400].to_sql("frame", engine, index=False, if_exists="replace")
            FRAME[1400:].to_sql("frame", engine, index=False, if_exists="append", method="multi")
            back = pd.read_sql_table("frame", engine).sort_values("n", ignore_index=True)
            pd.testing.assert_frame_equal(back, FRAME, check_exact=True)
            with engine.connect().execution_options(stream_results=True) as connection:
                chunks = list(pd.read_sql(SUMMARY.format(0), connection, chunksize=3))
            return [chunk.to_dict() for chunk in chunks]

    assert len(on_both(round_trip)) == 3
    assert access_method(shop, "frame") == "lake"
