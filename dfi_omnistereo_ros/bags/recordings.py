"""Reading ROS 2 and ROS 1 bags, with no ROS installed."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.typesys import Stores, get_typestore

from ..errors import InputError
from ..files import PathLike
from ..messages.conversion import COMPRESSED
from ..messages.streams import StreamDecoder
from .storage import StorageFile, files_of

TYPES = get_typestore(Stores.ROS2_JAZZY)
_ROS2_NAMES = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}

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
    data: bytes  # as ROS 2 serializes it
    decoded: Any = None  # the message, where `data` alone does not give it

    def message(self) -> Any:
        return self.decoded or read_message(self.data, self.typename, self.topic)


class Recording:
    """A bag's folder, or one of its files."""

    def __init__(self, path: PathLike):
        self.path = Path(path).parent if Path(path).name == "metadata.yaml" else Path(path)
        if not self.path.exists():
            raise InputError(f"cannot read the bag {path}: it does not exist")
        self._files = [StorageFile(file) for file in files_of(self.path)]
        self.topics: dict[str, Topic] = {}
        for file in self._files:
            for (topic, typename), count in file.counts.items():
                self.topics[topic] = Topic(_ROS2_NAMES.get(typename, typename), self.count([topic]) + count)
        damaged = [file for file in self._files if file.fault]
        if not self.topics:
            cause = damaged[0].fault if damaged else "it has no .mcap, .db3 or .bag file with messages"
            raise InputError(f"{path} is not a readable bag: {cause}")
        for file in damaged:
            log.warning(f"{file.name} was cut short or never closed: using its {file.counts.total()} messages")

    def count(self, topics: Collection[str]) -> int:
        return sum(self.topics[topic].count for topic in topics if topic in self.topics)

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of recording. Packets of video come as the images that they decode to."""
        decoders = defaultdict[str, StreamDecoder](StreamDecoder)
        time = 0
        for record in self._stored(topics):
            time = record.time
            yield from _decoded(record, decoders[record.topic]) if record.typename == COMPRESSED else [record]
        for topic, decoder in decoders.items():
            yield from (Record(topic, COMPRESSED, time, b"", image) for image in decoder.flush())

    def _stored(self, topics: Collection[str]) -> Iterator[Record]:
        for file in self._files:
            for topic, typename, time, data in file.read(topics):
                typename = _ROS2_NAMES.get(typename, typename)
                if file.is_ros1:
                    with suppress(Exception):  # a damaged message is reported when it is read
                        data = bytes(TYPES.ros1_to_cdr(data, typename))
                yield Record(topic, typename, time, data)

    def choose(self, given: str | None, typenames: Collection[str], option: str, words: Collection[str] = ()) -> str:
        """The topic that the user gave, or else the only one whose name holds one of `words`."""
        usable = sorted(name for name, topic in self.topics.items() if topic.typename in typenames and topic.count)
        if given:
            name = given.strip("/")
            found = [topic for topic in usable if topic.lstrip("/") in (name, f"{name}/compressed")][:1]
        else:
            found = [topic for topic in usable if any(word in topic.lower() for word in words)]
            found = [topic for topic in found if topic.removesuffix("/compressed") not in set(found) - {topic}]
        if len(found) != 1:
            problem = f"has no such topic as {given}" if given else "does not show by its names which topic to use"
            choices = ", ".join(usable) or "(it has none of that type)"
            raise InputError(f"{self.path} {problem}: give {option} one of {choices}")
        return found[0]


def _decoded(record: Record, decoder: StreamDecoder) -> list[Record]:
    try:
        message = record.message()
    except InputError:
        return [record]  # its reader reports it
    try:
        images = decoder(message)
    except InputError as error:
        log.warning(f"{record.topic}: {error}")
        return []
    return [record._replace(decoded=image) for image in images] if decoder.active else [record]
