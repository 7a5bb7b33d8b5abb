"""What is left of a bag whose recorder lost power: no metadata, no index, and a last file that ends anywhere."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from mcap import records as mcap
from mcap.stream_reader import StreamReader

Raw = tuple[str, str, int, bytes]  # topic, type, time, data
_MAX_GAP = 1000  # missing rows after which a database counts as ended
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _mcap(path: Path) -> Iterator[Raw]:
    schemas, channels = {}, {}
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
        topics = {
            number: (name, typename) for number, name, typename in database.execute("SELECT id, name, type FROM topics")
        }
        number = last_found = 0
        while (number := number + 1) < last_found + _MAX_GAP:  # row by row, so that a lost page costs only its rows
            with suppress(sqlite3.DatabaseError):
                for topic, time, data in database.execute(
                    "SELECT topic_id, timestamp, data FROM messages WHERE id = ?", [number]
                ):
                    last_found = number
                    yield *topics[topic], time, data


def _file(path: Path) -> Iterator[Raw]:
    if path.suffix == ".zstd":
        with TemporaryDirectory() as folder:
            plain = Path(folder, path.stem)
            with path.open("rb") as source, plain.open("wb") as target, suppress(zstandard.ZstdError):
                zstandard.ZstdDecompressor().copy_stream(source, target)
            yield from _file(plain)
        return
    with suppress(Exception):  # the first damage, of whatever kind, ends this file
        for topic, typename, time, data in {".mcap": _mcap, ".db3": _sqlite}[path.suffix](path):
            yield topic, typename, time, zstandard.decompress(data) if data[:4] == _ZSTD_MAGIC else data


def records(path: Path) -> Iterator[Raw]:
    files = [file for file in path.iterdir() if file.is_file()] if path.is_dir() else [path]
    # A file that was being compressed is there twice, and the plain one is whole.
    files = [file for file in files if not (file.suffix == ".zstd" and file.with_suffix("") in files)]
    for file in sorted(files, key=lambda file: [int(number) for number in re.findall(r"\d+", file.name)]):
        yield from _file(file)
