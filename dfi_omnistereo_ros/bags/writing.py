"""Writing ROS 2 bags, with no ROS installed."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ..files import new_output
from .recordings import TYPES, Record

_MAX_WAITING = 8  # messages
_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=100,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NEVER,
    lifespan=_NEVER,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NEVER,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    def __init__(self, writer: Writer):
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, time: int, message: Any) -> None:
        typename = message.__msgtype__
        self.copy(Record(topic, typename, time, TYPES.serialize_cdr(message, typename)))  # type: ignore[arg-type]

    def copy(self, record: Record) -> None:
        if record.topic not in self._connections:
            qos = [_LATCHED] if record.topic == "/tf_static" else []  # it must reach listeners that come late
            self._connections[record.topic] = self._writer.add_connection(
                record.topic, record.typename, typestore=TYPES, offered_qos_profiles=qos
            )
        self._writer.write(self._connections[record.topic], record.time, record.data)


class _BackgroundWriter(BagWriter):
    """Compresses and writes in another thread, while the next frame is computed."""

    def __init__(self, writer: Writer, thread: ThreadPoolExecutor):
        super().__init__(writer)
        self._thread = thread
        self._waiting = deque[Future[None]]()

    def copy(self, record: Record) -> None:
        self._waiting.append(self._thread.submit(super().copy, record))
        self.wait(_MAX_WAITING)

    def wait(self, until: int = 0) -> None:
        """Raises what the thread raised."""
        while len(self._waiting) > until:
            self._waiting.popleft().result()


@contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """In MCAP with zstd, which ROS 2 plays as it is. It appears only once it is complete."""
    with new_output(path) as scratch:
        writer = Writer(scratch, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer, ThreadPoolExecutor(1) as thread:
            bag = _BackgroundWriter(writer, thread)
            yield bag
            bag.wait()
