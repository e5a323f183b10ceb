"""The little that the store asks of a connection. sqlite-utils would cost every run the import of pandas."""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

Values = Mapping[str, Any] | Sequence[Any]
Selected = dict[str, Any]  # one row of any query


def query(db: sqlite3.Connection, sql: str, values: Values = ()) -> Iterator[Selected]:
    cursor = db.execute(sql, values)
    names = [column[0] for column in cursor.description]
    return map(dict, map(zip, itertools.repeat(names), cursor))


def columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]


def insert(
    db: sqlite3.Connection, table: str, rows: Iterable[Mapping[str, Any]], names: Sequence[str] = ()
) -> int:
    """Add the rows whose ids are new, and say how many those were."""
    names = names or columns(db, table)
    listed = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
    statement = (
        f"INSERT INTO {table} ({listed}) VALUES ({', '.join('?' * len(names))}) ON CONFLICT DO NOTHING"
    )
    return db.executemany(statement, ([row.get(name) for name in names] for row in rows)).rowcount


@contextlib.contextmanager
def transaction(db: sqlite3.Connection, write: bool = False) -> Iterator[None]:
    """Inside another, it is part of that one."""
    if db.in_transaction:
        yield
        return
    # A deferred one would fail at once, without waiting, if another writer came between its read and write.
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield
