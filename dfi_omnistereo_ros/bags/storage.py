"""The files of a bag: MCAP, sqlite3 or ROS 1, compressed or not, whole or cut short."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import zstandard
from rosbags import rosbag1, rosbag2

from ..errors import InputError
from . import salvage

_NAME = re.compile(r".*\.(mcap|db3|bag)(\.zstd|\.active)?", re.DOTALL)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

log = logging.getLogger(__name__)


class _UriPath(Path):
    """rosbags formats a database's path into a URI unquoted, where #, ? and % have other meanings."""

    def __format__(self, specification: str) -> str:
        return quote(bytes(self))


def files_of(path: Path) -> list[Path]:
    """In the order of their numbers."""
    files = [file for file in (path.iterdir() if path.is_dir() else [path]) if _NAME.fullmatch(file.name)]
    files = [file for file in files if file.is_file() and not file.name.startswith("._")]  # macOS adds those
    # A file that was being compressed is there twice, and the plain one is whole.
    files = [file for file in files if not (file.suffix == ".zstd" and file.with_suffix("") in files)]
    return sorted(files, key=lambda file: [int(number) for number in re.findall(r"\d+", file.name)])


class StorageFile:
    """`counts` is the number of messages of each (topic, type). `fault` says why the file had to be salvaged."""

    def __init__(self, path: Path):
        self.name = path
        self.is_ros1 = path.name.removesuffix(".zstd").removesuffix(".active").endswith(".bag")
        self.fault = ""
        self.counts = Counter[tuple[str, str]]()
        self._path = self._decompressed(path) if path.suffix == ".zstd" else path
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    self.counts[connection.topic, connection.msgtype] += connection.msgcount
        except Exception as error:  # rosbags, sqlite and the decompressors each have their own
            self.fault = str(error).partition("\n")[0] or type(error).__name__
            self.fault += " (rosbag reindex mends a bag that was never closed)" if self.is_ros1 else ""
            self.counts = Counter(record[:2] for record in salvage.records(self._path))

    def _decompressed(self, path: Path) -> Path:
        self._scratch = TemporaryDirectory()  # lives as long as this object
        plain = Path(self._scratch.name, path.stem)
        with path.open("rb") as source, plain.open("wb") as target, suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(source, target)
        return plain

    def _reader(self) -> Any:
        if self.is_ros1:
            return rosbag1.Reader(self._path)
        journal = Path(f"{self._path}-wal")
        if journal.exists() and journal.stat().st_size:
            raise InputError("its last messages are still in the database's journal")  # which rosbags does not read
        return rosbag2.Reader(_UriPath(self._path.resolve()))

    def read(self, topics: Collection[str]) -> Iterator[salvage.Raw]:
        for topic, typename, time, data in salvage.records(self._path) if self.fault else self._indexed(topics):
            if topic in topics:
                if data[:4] == _ZSTD_MAGIC:  # each message is compressed by itself
                    with suppress(zstandard.ZstdError):
                        data = zstandard.decompress(data)
                yield topic, typename, time, data

    def _indexed(self, topics: Collection[str]) -> Iterator[salvage.Raw]:
        with self._reader() as reader:
            wanted = [connection for connection in reader.connections if connection.topic in topics]
            try:
                for connection, time, data in reader.messages(wanted) if wanted else ():
                    yield connection.topic, connection.msgtype, time, data
            except Exception as error:
                log.warning(f"{self.name} is damaged part-way ({error}): using what comes before")
