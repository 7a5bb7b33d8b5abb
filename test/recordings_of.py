"""Recordings in every form that cameras and recorders write."""

from fractions import Fraction

import av
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from dfi_omnistereo_ros.bags.recordings import TYPES, Record, make_message
from dfi_omnistereo_ros.bags.writing import BagWriter
from dfi_omnistereo_ros.messages.conversion import COMPRESSED, Messages

CAMERAS = ["/top/image_raw", "/bottom/image_raw"]
_QUICK = {
    "libx264": {"preset": "ultrafast", "crf": "16"},
    "libx265": {"preset": "ultrafast", "crf": "16", "x265-params": "log-level=none:pools=none"},
}


def write_bag(path, records, storage="MCAP", compression="NONE"):
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        bag = BagWriter(writer)
        for record in sorted(records, key=lambda record: record.time):
            bag.copy(record)
    return path


def write_ros1_bag(path, records):
    store = get_typestore(Stores.ROS1_NOETIC)
    connections = {}
    with rosbag1.Writer(path) as writer:
        for record in records:
            if record.topic not in connections:
                connections[record.topic] = writer.add_connection(record.topic, record.typename, typestore=store)
            writer.write(connections[record.topic], record.time, TYPES.cdr_to_ros1(record.data, record.typename))
    return path


def record_of(topic, time, message):
    return Record(topic, message.__msgtype__, time, bytes(TYPES.serialize_cdr(message, message.__msgtype__)))


def write_video(path, *streams, rate=10, codec="libx264"):
    """Each stream is an iterable of RGB images."""
    with av.open(path, "w") as container:
        outputs = [container.add_stream(codec, rate, options=_QUICK[codec]) for _ in streams]
        for index, images in enumerate(zip(*streams, strict=True)):
            if index == 0:
                for output, image in zip(outputs, images, strict=True):
                    output.cctx.height, output.cctx.width = image.shape[:2]
            for output, image in zip(outputs, images, strict=True):
                container.mux(output.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")))
        for output in outputs:
            container.mux(output.encode())
    return path


def video_packets(images, stamps, codec="libx264", key_every=4, name="h264", options=None):
    """One CompressedImage for each image, as a camera's live stream gives them."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt = "yuv420p"
    encoder.time_base = Fraction(1, 30)
    encoder.gop_size = key_every
    encoder.options = options or _QUICK[codec] | {"tune": "zerolatency"}
    packets = []
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
        frame.pts = index
        packets += encoder.encode(frame)
    messages = []
    for packet in packets + encoder.encode():
        header = Messages(make_message, stamps[packet.pts], "camera").header
        messages.append(make_message(COMPRESSED, header=header, format=name, data=np.frombuffer(packet, np.uint8)))
    return messages
