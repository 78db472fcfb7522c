"""What random queries are made of.

In a template, {kind} stands for another expression, {} for one of the kind in question, {=} for
the first again, and {WORD} for one of WORDS or what the generator makes of that name. A template
that starts with ! can fail on some values.
"""

# Ways to make each kind of value. A decimal has three digits after the point.
EXPRESSIONS = {
    "bool": [
        "({int} < {big})",
        "({int} = {small})",
        "({decimal} >= {int})",
        "({numeric} < {decimal})",
        "({big} <= {numeric})",
        "({decimal} * {decimal} > 2.25)",
        "({float} > {int})",
        "({real} <= {float})",
        "({char} = {text})",
        "({date} <= {timestamp})",
        "({date} > {timestamptz})",
        "({timestamptz} >= {timestamp})",
        "({interval} < {interval})",
        "!({timestamptz} - {timestamptz} < {interval})",
        "({bool} IS NOT TRUE)",
        "({bool} IS UNKNOWN)",
        "(NOT {bool})",
        "({text} {LIKE} {WILDCARDS})",
        "({char} {LIKE} {WILDCARDS})",
        "({text} {MATCHES} {REGEX})",
        "({text} SIMILAR TO '(a|b)+_%')",
        "starts_with({text}, {text})",
        "({text} COLLATE {COLLATION} < {text})",
        "({json} ? {KEY})",
        "({json} @> {PART})",
    ],
    "small": ["({small} / 3::smallint)", "({small} & {small})", "!{int}::smallint"],
    "int": [
        "({int} % 5)",
        "({int} / 4 - {small})",
        "({small}::int * {small})",
        "abs({int} % 100)",
        "({int} # {int})",
        "{bool}::int",
        "length({text})",
        "length({char})",
        "octet_length({text})",
        "strpos({text}, {text})",
        "!({int} + {int})",
        "!(100 / {int})",
        "!({int} % ({int} - 3))",
        "!({int} * 25000000)",
        "!{numeric}::int",
        "!{float}::int",
        "!({date} - {date})",
        "!({int}::text)::int",
        "!lakets.time_bucket(7, {int})",
    ],
    "big": [
        "({int}::bigint * {int})",
        "({big} / 2 + {int})",
        "({big} % 7)",
        "!({big} * {small})",
        "!{decimal}::bigint",
    ],
    "decimal": [
        "(-{decimal})",
        "abs({decimal})",
        "{small}::numeric(12,3)",
        "({decimal} + {decimal})",
        "({decimal} * {int})",
        "round({numeric}, 3)",
        "trunc({numeric}, 3)",
        "!{numeric}::numeric(9,3)",
    ],
    "numeric": [
        "({numeric} + {decimal})",
        "({numeric} - {numeric})",
        "({numeric} * {numeric})",
        "({decimal} * {decimal})",
        "{big}::numeric",
        "({decimal} / nullif({decimal}, 0))",
        "({big} / 7.0)",
        "!({int} / {decimal})",
        "round({numeric}, {N})",
        "trunc({decimal}, {N})",
        "ceil({numeric})",
        "floor({decimal})",
        "sign({numeric})",
        "extract({DATE_FIELD} FROM {date})",
        "!extract({FIELD} FROM {timestamp})",
        "!extract({FIELD} FROM {timestamptz})",
        "extract(epoch FROM {interval})",
        "!extract(epoch FROM {timestamp} - {timestamp})",
        "!({json} ->> 'a')::numeric",
        "!({json} -> 'a')::numeric",
    ],
    "real": ["(-{real})", "{small}::real", "!({real} * {real})", "!{float}::real"],
    "float": [
        "(-{float})",
        "{int}::float8",
        "{big}::float8",
        "{real}::float8",
        "abs({float})",
        "floor({float})",
        "round({float})",
        "sqrt(abs({float}))",
        "!{numeric}::float8",
        "!({float} + {real})",
        "!({float} * {float})",
        "!({float} / nullif({float}, 0))",
        "!ln(abs({float}) + 1)",
        "!power({float}, {N})",
        "!date_part('{FIELD}', {timestamptz})",
    ],
    "text": [
        "({text} || {text})",
        "substring({text}, 2, {N})",
        "left({text}, {N} - 2)",
        "right({text}, {N} - 2)",
        "{char}::text",
        "{int}::text",
        "{date}::text",
        "{uuid}::text",
        "upper({text})",
        "lower({text} COLLATE {COLLATION})",
        "btrim({text}, {text})",
        "lpad({text}, {N}, 'ab')",
        "replace({text}, {text}, '--')",
        "split_part({text}, 'a', {N} * 2 - 3)",
        "concat({text}, {int})",
        "concat_ws({text}, {big}, {text})",
        "md5({text})",
        "initcap({text})",
        "substring({text} FROM {REGEX})",
        "regexp_substr({text}, {REGEX})",
        "regexp_replace({text}, {REGEX}, {REPLACEMENT})",
        "to_char({timestamp}, {FORMAT})",
        "!to_char({timestamptz}, {FORMAT})",
        "({json} ->> {KEY})",
        "({json} ->> ({N} - 2))",
        "({json} #>> {PATH})",
        "jsonb_typeof({json})",
    ],
    "date": [
        "(date '2024-02-20' + {int} % 30)",
        "{timestamp}::date",
        "!{timestamptz}::date",
        "!({date} - {small})",
    ],
    "time": ["{timestamp}::time", "!{timestamptz}::time"],
    "timestamp": [
        "!date_trunc({UNIT}, {timestamp})",
        "!({timestamptz} AT TIME ZONE {ZONE})",
        "!{timestamptz}::timestamp",
        "!({date} + {SHIFT})",
        "!({timestamp} - {SHIFT})",
        "!date_bin({WIDTH}, {timestamp}, {timestamp})",
        "!lakets.time_bucket({WIDTH}, {timestamp})",
    ],
    "timestamptz": [
        "!date_trunc({UNIT}, {timestamptz})",
        "!date_trunc({UNIT}, {timestamptz}, {ZONE})",
        "!({timestamp} AT TIME ZONE {ZONE})",
        "!{date}::timestamptz",
        "!({timestamptz} + {SHIFT})",
        "!date_bin({WIDTH}, {timestamptz}, {timestamptz})",
        "!lakets.time_bucket({WIDTH}, {timestamptz})",
    ],
    "json": ["({json} -> {KEY})", "({json} -> ({N} - 2))", "({json} #> {PATH})"],
}
GENERIC_EXPRESSIONS = [
    "coalesce({}, {})",
    "CASE WHEN {bool} THEN {} ELSE {} END",
    "CASE {int} WHEN {int} THEN {} WHEN 1 THEN {} END",
    "greatest({}, {})",
    "least({}, {}, {})",
    "nullif({}, {})",
]
PREDICATES = [
    *(f"({{}} {operator} {{}})" for operator in ("=", "<>", "<", "<=", ">", ">=")),
    "({} IS DISTINCT FROM {})",
    "({} IS NOT DISTINCT FROM {})",
    "({} IS NULL)",
    "({} IS NOT NULL)",
    "({} BETWEEN {} AND {})",
    "({} IN ({}, {}, {}))",
    "({} NOT IN ({}, {}))",
    "({} > ALL (ARRAY[{}, {}]))",
]

# By the kind of their result. {FILTER} ends each call. Floats are summed only where every partial
# sum is exact, and their statistics are cut where the order of the rows cannot show.
AGGREGATES = {
    "big": [
        "count(*){FILTER}",
        "count({DISTINCT}{int}){FILTER}",
        "count({DISTINCT}{text}){FILTER}",
        "count({DISTINCT}{numeric}){FILTER}",
        "sum({DISTINCT}{int}){FILTER}",
        "bit_or({big}){FILTER}",
    ],
    "bool": ["bool_and({bool}){FILTER}", "bool_or({bool}){FILTER}"],
    "decimal": ["sum({DISTINCT}{decimal}){FILTER}"],
    "numeric": [
        "sum({big}){FILTER}",
        "sum({numeric}){FILTER}",
        "avg({int}){FILTER}",
        "avg({DISTINCT}{decimal}){FILTER}",
        "stddev({small}){FILTER}",
        "var_pop({decimal}){FILTER}",
        "stddev_pop({int}){FILTER}",
    ],
    "float": [
        "sum({DISTINCT}{int}::float8){FILTER}",
        "avg({small}::float8){FILTER}",
        "floor({SPREAD}(({int} % 50)::float8){FILTER} * 100 + 0.3183098861)",
        "floor({REGRESSION}({int} % 50, {int} % 9){FILTER} * 100 + 0.3183098861)",
    ],
}
EXTREMES = ["min({}){FILTER}", "max({}){FILTER}"]
WITHOUT_EXTREMES = {"bool", "uuid", "json"}
# These cannot stand over a window.
ORDERED_AGGREGATES = {
    "float": ["percentile_cont({FRACTION}) WITHIN GROUP (ORDER BY {int}){FILTER}"],
    "text": [
        "string_agg({text}, ',' ORDER BY {=}{DIRECTION}){FILTER}",
        "string_agg({text}, '' ORDER BY {int}{DIRECTION}, {=}){FILTER}",
        "string_agg(DISTINCT {text}, ';' ORDER BY {=}{DIRECTION}){FILTER}",
        "(array_agg({DISTINCT}{int} ORDER BY {=}{DIRECTION}){FILTER})::text",
        "(array_agg({text} ORDER BY {date}, {=}{DIRECTION}){FILTER})::text",
    ],
}
GENERIC_ORDERED_AGGREGATES = [
    "percentile_disc({FRACTION}) WITHIN GROUP (ORDER BY {}){FILTER}",
    "mode() WITHIN GROUP (ORDER BY {}){FILTER}",
]

# Window functions whose result does not depend on how ties are broken, and those whose does.
RANKINGS = {"big": ["rank()", "dense_rank()"], "float": ["percent_rank()", "cume_dist()"]}
NUMBERINGS = {"big": ["row_number()"], "int": ["ntile({N} + 1)"]}
OF_OTHER_ROWS = [
    "lag({})",
    "lag({}, {N}, {})",
    "lead({}, {N}, {})",
    "first_value({})",
    "last_value({})",
    "nth_value({}, {N} + 1)",
]
# Of a frame, by the kind of its key.
DISTANCES = {
    "int": ["0", "1", "2", "3"],
    "date": ["interval '0'", "interval '36 hours'", "interval '2 days'", "interval '31 days'"],
    "timestamptz": [
        "interval '0'",
        "interval '90 min'",
        "interval '24 hours'",
        "interval '2 days'",
    ],
}
EXCLUSIONS = ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]

ZONES = [
    *("UTC", "America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Sao_Paulo"),
    *("Pacific/Apia", "Asia/Kathmandu", "Etc/GMT+3"),
]
DATE_FIELDS = ["year", "quarter", "month", "week", "day", "dow", "doy", "isodow", "isoyear"]


def _quoted(*words, prefix=""):
    return [f"{prefix}'{word}'" for word in words]


WORDS = {
    "N": ["1", "0", "2", "4"],
    "FRACTION": ["0.5", "0", "0.25", "0.9", "1"],
    "DIRECTION": ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"],
    "LIKE": ["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"],
    "MATCHES": ["~", "!~", "~*", "!~*"],
    "REPLACEMENT": ["''", "'_', 'g'", r"'<\&>', 'gi'", r"'\1.'", r"'\2\1', 'g'"],
    "SPREAD": ["stddev", "var_samp", "var_pop"],
    "REGRESSION": ["corr", "covar_pop", "covar_samp", "regr_slope", "regr_intercept", "regr_r2"],
    "DATE_FIELD": [*DATE_FIELDS, "epoch"],
    "FIELD": [*DATE_FIELDS, "hour", "minute", "second", "epoch"],
    "UNIT": _quoted("day", "second", "minute", "hour", "week", "month", "quarter", "year"),
    "ZONE": _quoted(*ZONES, "PST", "utc+3", "<+0330>-03:30"),
    "SHIFT": _quoted("1 day", "1 mon", "-90 min", "1 year -1 day 2 hours", prefix="interval "),
    "WIDTH": _quoted("1 hour", "45 min", "1 day", "7 days", prefix="interval "),
    "KEY": _quoted("a", "b", "c", ""),
    "PATH": _quoted("{b}", "{b,a}", "{b,a,1}", "{b,-1,a}", "{c,0}", "{}"),
    "PART": _quoted("{}", '{"a": 1.5}', '{"b": {"c": true}}', '"a"', "[[2]]", '{"c": ["b"]}'),
}
# A text is a few of its pieces in a row.
PIECES = {
    "WILDCARDS": ["%", "%", "%", "_", "a", "a", "b", "A", "i", " ", r"\%", r"\_"],
    "FORMAT": [
        *("YYYY", "-MM", "-DD", " HH24", ":MI", ":SS", ".US", " MS", " IYYY", "/IW", " DDD", " YY"),
        *(" HH12 AM", " Month", " FMDay", " Dy", " MON", ' "Q"Q', " TZ"),
    ],
}
REGEX_ATOMS = ["a", "b", "A", "i", ".", " ", r"\d", r"\w", r"\W", r"\s", "[ab]", "[^a]", "[A-Z1]"]
REGEX_REPEATS = ["", "", "", "+", "+", "*", "?", "{2}", "{1,2}", "+?"]
