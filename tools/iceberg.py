"""What an outside engine needs in order to read the tables that a database publishes."""

import secrets
from dataclasses import dataclass

from tools.client import Client, quote


@dataclass(frozen=True)
class Login:
    port: int
    database: str
    role: str
    password: str


def add_reader(client: Client) -> Login:
    """Makes a role that can read the Iceberg catalog of the client's database."""
    info = client.connection.info
    login = Login(info.port, info.dbname, f"reader_{secrets.token_hex(4)}", secrets.token_hex(16))
    client.execute(
        f"""SELECT metastore.add_iceberg_reader({quote(login.role)});
            SET LOCAL scram_iterations = 4096;  -- the JDBC driver accepts no fewer
            ALTER ROLE {login.role} PASSWORD {quote(login.password)}"""
    )
    return login


def publishing(table: str) -> str:
    """The SQL that publishes a table, or brings its publication up to date."""
    return f"SELECT metastore.publish_iceberg({quote(table)}::regclass)"


def publish(client: Client, table: str) -> None:
    client.execute(publishing(table))
