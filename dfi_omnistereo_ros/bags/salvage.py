"""What is left of a file whose recorder lost power: no index, and an end anywhere."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from mcap import records as mcap
from mcap.stream_reader import StreamReader

Raw = tuple[str, str, int, bytes]  # topic, type, time, data
_MAX_GAP = 1000  # missing rows after which a database counts as ended


def _mcap(path: Path) -> Iterator[Raw]:
    schemas = {}
    channels = {}
    with path.open("rb") as stream:
        for record in StreamReader(stream).records:
            if isinstance(record, mcap.Schema):
                schemas[record.id] = record.name
            elif isinstance(record, mcap.Channel):
                channels[record.id] = record.topic, schemas[record.schema_id]
            elif isinstance(record, mcap.Message):
                yield *channels[record.channel_id], record.log_time, record.data


def _sqlite(path: Path) -> Iterator[Raw]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # read a file that is shorter than its header says
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        query = "SELECT topic_id, timestamp, data FROM messages WHERE id = ?"
        number = last_found = 0
        while (number := number + 1) < last_found + _MAX_GAP:  # row by row, so that a lost page costs only its rows
            with suppress(sqlite3.DatabaseError):
                for topic, time, data in database.execute(query, [number]):
                    last_found = number
                    yield *topics[topic], time, data


def records(path: Path) -> Iterator[Raw]:
    with suppress(Exception):  # the first damage, of whatever kind, ends the file
        yield from {".mcap": _mcap, ".db3": _sqlite}[path.suffix](path)
