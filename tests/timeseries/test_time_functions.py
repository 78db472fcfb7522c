"""The time functions at their edges: NULL, infinity, overflow and bad arguments."""

import pytest

from tests.timeseries.helpers import printed, refused

AT = "timestamptz '2024-03-15 14:37+00'"
T0, T1, T4 = (f"'2024-01-01 00:0{minute}+00'" for minute in (0, 1, 4))

VALUES = {
    "time_bucket('1 day', timestamp '-infinity')": "-infinity",
    "time_bucket('1 month', date 'infinity')": "infinity",
    "time_bucket('1 day', timestamptz '-infinity', 'Asia/Tokyo')": "-infinity",
    "time_bucket('1 hour', timestamptz 'infinity', interval '1 minute')": "infinity",
    f"time_bucket(NULL::interval, {AT})": None,
    f"time_bucket('1 day', {AT}, NULL::timestamptz)": None,
    f"time_bucket('1 day', {AT}, NULL::interval)": None,
    f"time_bucket('1 day', {AT}, NULL::text)": None,
    "time_bucket('1 day', NULL::timestamptz, 'Asia/Tokyo')": None,
    "time_bucket(10, 5, NULL)": None,
    f"time_bucket('1 day', {AT}, 'Asia/Tokyo', NULL, NULL)": "2024-03-14 15:00:00+00",
    f"time_bucket('1 day', {AT}, '2020-01-01 06:00')": "2024-03-15 06:00:00+00",
    f"time_bucket('1 day', {AT}, '2020-01-01 06:00+02')": "2024-03-15 04:00:00+00",
    f"time_bucket('1 week', {AT}, p_origin => '2000-01-03 00:00+00')": "2024-03-11 00:00:00+00",
    f"time_bucket('1 week', {AT}, 'UTC')": "2024-03-09 00:00:00+00",
    "time_bucket('1 day', '2024-03-15 14:37+00', 'Asia/Tokyo')": "2024-03-14 15:00:00+00",
    "time_bucket('1 month', timestamptz '2024-03-01 00:30+00')": "2024-03-01 00:00:00+00",
    "time_bucket('3 months', timestamptz '1999-11-15 00:00+00')": "1999-10-01 00:00:00+00",
    "time_bucket('2 months', date '2024-03-05', date '2000-02-20')": "2024-02-01",
    "time_bucket('48 hours', date '2000-01-04')": "2000-01-03",
    "time_bucket('1 day -1 hour', timestamp '2000-01-01 23:30')": "2000-01-01 23:00:00",
    "time_bucket('1 microsecond', timestamp '1999-01-01 0:0:0.000001')": (
        "1999-01-01 00:00:00.000001"
    ),
    "time_bucket('1 year', date '0044-03-15 BC')": "0044-01-01 BC",
    "time_bucket('1 month', date '294276-12-31')": "294276-12-01",
    "time_bucket('1 day', timestamp '294276-12-31 23:59:59')": "294276-12-31 00:00:00",
    "time_bucket('1 day', timestamp '294276-12-31 23:00', timestamp '4713-01-01 06:00 BC')": (
        "294276-12-31 06:00:00"
    ),
    "locf(1, 2)": "1",
    "locf(NULL, 2)": "2",
    "locf(NULL)": None,
    "interpolate(7, NULL, NULL, NULL, NULL, NULL)": "7",
    f"interpolate(NULL, 10, 2, {T0}, {T1}, {T4})": "8",
    f"interpolate(NULL, 10, 12, {T0}, {T4}, {T1})": "18",
    f"interpolate(NULL, 10, 30, {T0}, {T1}, {T0})": "10",
    f"interpolate(NULL, NULL, 30, {T0}, {T1}, {T4})": None,
    f"interpolate(NULL, 10, NULL, {T0}, {T1}, {T4})": None,
    f"interpolate(NULL, 10, 30, {T0}, {T1}, NULL)": None,
    "delta(8, 5)": "3",
    "delta(5, 5)": "0",
    "delta(NULL, 5)": None,
    "delta(5, NULL)": None,
    f"rate(30, 90, {T1}, {T0})": "0.5",
    f"rate(30, 90, {T1}, {T0}, false)": "-1",
    f"rate(2, 1, '2024-01-01 00:00:00.25+00', {T0})": "4",
    f"rate(30, NULL, {T1}, {T0})": None,
    f"rate(30, 0, {T1}, NULL)": None,
    "histogram(0, 0, 100, 4)": "0",
    "histogram(75, 0, 100, 4)": "3",
    "histogram(5, 0, 100, 1)": "0",
    "histogram('NaN', 0, 100, 4)": "3",
    "histogram('Infinity', 0, 100, 4)": "3",
    "histogram('-Infinity', 0, 100, 4)": "0",
    "histogram(1e307, -1e308, 1e308, 4)": "2",
    "histogram(NULL, 0, 100, 4)": None,
}

ERRORS = {
    f"time_bucket('0', {AT})": "22023",
    f"time_bucket('-1 hour', {AT})": "22023",
    f"time_bucket('-1 month', {AT})": "22023",
    f"time_bucket('1 day -24 hours', {AT})": "22023",
    f"time_bucket('1 month 1 day', {AT})": "22023",
    f"time_bucket('1 month 1 second', {AT}, 'Asia/Tokyo')": "22023",
    f"time_bucket('infinity', {AT})": "22023",
    f"time_bucket('1 day', {AT}, timestamptz 'infinity')": "22023",
    f"time_bucket('1 day', {AT}, 'UTC', '-infinity')": "22023",
    f"time_bucket('1 day', {AT}, 'Nowhere/Land')": "22023",
    "time_bucket('36 hours', date '2024-03-15')": "22023",
    "time_bucket('1 day', date '2024-03-15', interval '1 hour')": "22023",
    "time_bucket('1 day', date '2024-03-15', date 'infinity')": "22023",
    "time_bucket(0, 5)": "22023",
    "time_bucket(-1, 5)": "22023",
    "time_bucket(10::smallint, '-32768'::smallint)": "22003",
    "time_bucket(10, '-2147483648'::int)": "22003",
    "time_bucket(10::bigint, '-9223372036854775808'::bigint)": "22003",
    "time_bucket('1 year', timestamp '4714-11-24 BC')": "22008",
    "time_bucket('1 month', date '294277-01-01')": "22008",
    "time_bucket('1 week', date '4714-11-24 BC')": "22008",
    f"time_bucket_gapfill('0', {T0}, {T1})": "22023",
    f"time_bucket_gapfill('1 day', {T0}, 'infinity')": "22023",
    f"time_bucket_gapfill('1 day', '-infinity', {T0}, 'UTC')": "22023",
    f"time_bucket_gapfill('1 day', {T0}, {T1}, 'Nowhere/Land')": "22023",
    "histogram(1, 5, 5, 4)": "22023",
    "histogram(1, 9, 5, 4)": "22023",
    "histogram(1, 0, 5, 0)": "22023",
}


@pytest.mark.parametrize("call", VALUES)
def test_value_is_the_same_under_any_settings(db, call):
    db.execute(
        f"""SET TimeZone = 'America/Los_Angeles'; SET DateStyle = 'SQL, DMY'; SET search_path = '';
            CREATE TEMP TABLE result AS SELECT lakets.{call}; RESET ALL"""
    )
    assert printed(db, "TABLE result") == [(VALUES[call],)]


@pytest.mark.parametrize("call", ERRORS)
def test_bad_argument_is_refused(db, call):
    refused(db, f"SELECT lakets.{call}", ERRORS[call])


@pytest.mark.parametrize(
    "ends", [f"{T1}, {T0}", f"NULL, {T0}", f"{T0}, NULL", f"{T1}, {T0}, 'UTC'"]
)
def test_gapfill_of_no_range_is_empty(db, ends):
    assert db.rows(f"SELECT * FROM lakets.time_bucket_gapfill('1 hour', {ends})") == []


def test_gapfill_ends_at_the_last_timestamp(db):
    call = "lakets.time_bucket_gapfill('1 day', '294276-12-30 12:00+00', '294276-12-31 12:00+00')"
    assert printed(db, f"SELECT {call}") == [(f"294276-12-{day} 00:00:00+00",) for day in (30, 31)]


def test_grid_can_change_from_row_to_row(db):
    assert printed(
        db,
        f"""SELECT lakets.time_bucket(width, {AT}, zone)
            FROM (VALUES (interval '1 day', 'UTC'), ('1 day', 'Asia/Tokyo'),
                         ('1 month', 'Asia/Tokyo')) v(width, zone)""",
    ) == [("2024-03-15 00:00:00+00",), ("2024-03-14 15:00:00+00",), ("2024-02-29 15:00:00+00",)]


def test_functions_are_immutable_and_parallel_safe(db):
    """But for the form that parses its arguments."""
    assert db.rows(
        """SELECT oid::regprocedure::text, provolatile, proparallel FROM pg_proc
           WHERE pronamespace = 'lakets'::regnamespace AND (provolatile, proparallel) <> ('i', 's')
             AND proname IN ('time_bucket', 'time_bucket_gapfill', 'first', 'last', 'locf',
                             'interpolate', 'delta', 'rate', 'histogram')"""
    ) == [("lakets.time_bucket(text,text,text)", "s", "s")]
