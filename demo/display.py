"""Shows statements and their answers."""

import textwrap

from tools.client import Answer
from tools.report import print_table


def print_sql(sql: str) -> None:
    print(textwrap.indent(sql, "  "), end="\n\n", flush=True)


def print_answer(answer: Answer) -> None:
    rows = [[value or "" for value in row] for row in answer.rows]
    print_table([column.name for column in answer.columns], rows)
