"""Reading and writing ROS 2 bags, with no ROS installed."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_typestore

from ..errors import InputError
from ..files import PathLike, atomic, refuse_existing
from . import salvage

TYPES = get_typestore(Stores.ROS2_JAZZY)
log = logging.getLogger(__name__)


def make_message(typename: str, **fields: Any) -> Any:
    return TYPES.types[typename](**fields)


def read_message(data: bytes, typename: str, topic: str) -> Any:
    """Its arrays are views of `data`."""
    try:
        return TYPES.deserialize_cdr(data, typename)
    except Exception as error:  # damaged bytes raise many kinds
        raise InputError(f"a message on {topic} is damaged") from error


class Topic(NamedTuple):
    typename: str
    count: int  # type: ignore[assignment]


class Record(NamedTuple):
    topic: str
    typename: str
    time: int  # when it was recorded, nanoseconds
    data: bytes

    def message(self) -> Any:
        return read_message(self.data, self.typename, self.topic)


class Recording:
    """A bag's folder or one of its files: MCAP or sqlite3, compressed or split, whole or cut short."""

    def __init__(self, path: PathLike):
        self.path, self.topics, self.cut_short = Path(path), dict[str, Topic](), False
        if self.path.name == "metadata.yaml":
            self.path = self.path.parent
        if not self.path.exists():
            raise InputError(f"cannot read the bag {path}: it does not exist")
        try:
            with Reader(self.path) as reader:
                self.topics = {name: Topic(info.msgtype or "", info.msgcount) for name, info in reader.topics.items()}
        except Exception as error:  # rosbags, sqlite and the decompressors each have their own
            for topic, typename, _, _ in salvage.records(self.path):
                self.topics[topic] = Topic(typename, self.topics.get(topic, Topic("", 0)).count + 1)
            if not self.topics:
                raise InputError(f"{path} is not a readable ROS 2 bag: {str(error).splitlines()[0]}") from error
            self.cut_short = True
            log.warning(
                f"{path} was cut short or never closed: using the {self.count(self.topics)} messages that it holds"
            )

    def count(self, topics: Collection[str]) -> int:
        return sum(self.topics[topic].count for topic in topics if topic in self.topics)

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        if self.cut_short:
            yield from (Record(*record) for record in salvage.records(self.path) if record[0] in topics)
        elif self.count(topics):
            with Reader(self.path) as reader:
                try:
                    for connection, time, data in reader.messages([c for c in reader.connections if c.topic in topics]):
                        yield Record(connection.topic, connection.msgtype, time, data)
                except Exception as error:
                    log.warning(f"{self.path} is damaged part-way ({error}): using what comes before")

    def choose(self, given: str | None, typenames: Collection[str], option: str, words: Collection[str] = ()) -> str:
        """The topic that the user gave or, where there is no doubt, the one whose name holds one of `words`."""
        usable = sorted(name for name, topic in self.topics.items() if topic.typename in typenames and topic.count)
        if given:
            name = "/" + given.strip("/")
            found = [topic for topic in usable if topic.lstrip("/") in (name[1:], f"{name[1:]}/compressed")][:1]
        else:
            found = [topic for topic in usable if any(word in topic.lower() for word in words)]
            found = [topic for topic in found if topic.removesuffix("/compressed") not in set(found) - {topic}]
        if len(found) != 1:
            problem = f"has no such topic as {given}" if given else "leaves the topic in doubt"
            raise InputError(
                f"{self.path} {problem}: give {option} one of {', '.join(usable) or '(it has none of that type)'}"
            )
        return found[0]


class BagWriter:
    def __init__(self, writer: Writer):
        self._writer, self._connections = writer, dict[str, Any]()

    def write(self, topic: str, time: int, message: Any) -> None:
        typename = message.__msgtype__
        self.copy(Record(topic, typename, time, TYPES.serialize_cdr(message, typename)))  # type: ignore[arg-type]

    def copy(self, record: Record) -> None:
        if record.topic not in self._connections:
            qos = [_latched()] if record.topic == "/tf_static" else []
            self._connections[record.topic] = self._writer.add_connection(
                record.topic, record.typename, typestore=TYPES, offered_qos_profiles=qos
            )
        self._writer.write(self._connections[record.topic], record.time, record.data)


def _latched() -> Any:
    """Static transforms must reach listeners that come late."""
    from rosbags import interfaces as qos

    never = qos.QosTime(0, 0)
    policies = (qos.QosReliability.RELIABLE, qos.QosDurability.TRANSIENT_LOCAL)
    return qos.Qos(qos.QosHistory.KEEP_LAST, 100, *policies, never, never, qos.QosLiveliness.AUTOMATIC, never, False)


@contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """In sqlite3, which every distribution plays without a plug-in. It appears only once it is complete."""
    refuse_existing(path)
    with atomic(path) as scratch, Writer(scratch, version=8) as writer:
        yield BagWriter(writer)
