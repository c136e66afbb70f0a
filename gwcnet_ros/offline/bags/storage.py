"""Reads a bag, and writes a copy with more topics."""

import shlex
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import apsw
import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader, StoragePlugin, Writer, storage_mcap
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from gwcnet_ros.atomic import check_unused, drafting_folder
from gwcnet_ros.errors import GwcNetError, InputError, SettingError
from gwcnet_ros.streams.messages import Message

# The messages that we read and write are the same in every ROS 2 distribution.
TYPES = get_typestore(Stores.ROS2_JAZZY)
UNKNOWN_HASH = "RIHS01_" + 64 * "0"
KNOWN_ENCODINGS = ("ros2msg", "ros2idl")
URI_CHARACTERS = set("?#%")  # rosbags puts a database's path in a URI, unescaped


class Record(NamedTuple):
    connection: Connection
    time: int  # when it was recorded, in nanoseconds
    content: bytes

    def message(self) -> Any:
        try:
            return TYPES.deserialize_cdr(self.content, self.connection.msgtype)
        except SerdeError as error:
            raise InputError(f"A message on {self.connection.topic} is damaged: {error}") from error


class Bag:
    def __init__(self, path: Path, reader: Reader) -> None:
        self.path, self.reader = path, reader
        self.types = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
        # rosbags passes over a storage file's topic if its QoS or hash is not that of metadata.yaml.
        stored = [each for file in getattr(reader.storage, "storages", ()) for each in file.connections]
        self.connections = stored or reader.connections
        self.is_mcap = path.suffix == ".mcap" if path.is_file() else any(path.glob("*.mcap*"))

    def count(self, topic: str) -> int:
        return sum(each.msgcount for each in self.reader.connections if each.topic == topic)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of recording."""
        wanted = [each for each in self.connections if each.topic in topics]
        with _blaming(self.path):
            yield from map(Record._make, self.reader.messages(wanted) if wanted else ())


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Takes a bag's folder, its metadata.yaml, or one .mcap or .db3 file."""
    path = path.parent if path.name == "metadata.yaml" else path
    if path.suffix == ".bag" and path.is_file():
        convert = shlex.join(["rosbags-convert", "--src", str(path), "--dst", f"{path.with_suffix('')}_ros2"])
        raise InputError(f"{path} is a ROS 1 bag. Convert it first: {convert}")
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError(
            f"{path} has no metadata.yaml. Give a bag's folder, or its .mcap or .db3 file. If the recorder was "
            f"killed, run: {shlex.join(['ros2', 'bag', 'reindex', str(path)])}"
        )
    if path.suffix == ".zstd":
        unpack = shlex.join(["zstd", "-d", str(path), "-o", str(path.with_suffix(""))])
        raise InputError(f"{path} is compressed. Give its bag's folder, or unpack it first: {unpack}")
    with _blaming(path), _skipping_unknown_definitions():
        reader = Reader(path)
        reader.open()
    try:
        yield Bag(path, reader)
    finally:
        reader.close()


@contextmanager
def _skipping_unknown_definitions() -> Iterator[None]:
    """ROS records those of actions with the encoding `unknown`, at which rosbags gives up on the whole bag."""

    def from_schema(schema: Any, read: Any = storage_mcap.get_msgdef) -> Any:
        return read(schema if schema and schema.encoding in KNOWN_ENCODINGS else None)

    def hide_in(database: apsw.Connection) -> None:
        known = f"SELECT * FROM main.message_definitions WHERE encoding IN {KNOWN_ENCODINGS}"
        database.execute(f"CREATE TEMP VIEW message_definitions AS {known}")

    with patch.object(storage_mcap, "get_msgdef", from_schema), patch.object(apsw, "connection_hooks", [hide_in]):
        yield


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each storage format and decompressor has kinds of its own
        raise InputError(
            f"{path} is damaged, or is not a ROS 2 bag: {str(error).rstrip('.')}. Copy it again, to a path without "
            "?, # or %; `mcap recover` mends an .mcap file that was cut short."
        ) from error


class BagCopy:
    def __init__(self, source: Bag, writer: Writer, added_types: dict[str, str]) -> None:
        self._writer = writer
        for key, value in (source.reader.storage.metadata.custom or {}).items():
            writer.set_custom_data(key, str(value))
        self._copies: dict[tuple[str, str], Connection] = {}
        for each in (*source.reader.connections, *source.connections):
            if (each.topic, each.msgtype) not in self._copies and (each.msgcount or each.topic not in added_types):
                self._copies[each.topic, each.msgtype] = self._connect_like(each)
        self._added = {
            topic: writer.add_connection(topic, kind, typestore=TYPES) for topic, kind in added_types.items()
        }

    def copy(self, record: Record) -> None:
        self._writer.write(self._copies[record.connection.topic, record.connection.msgtype], *record[1:])

    def add(self, topic: str, time: int, message: Message) -> None:
        self._writer.write(self._added[topic], time, serialise(message))

    def _connect_like(self, original: Any) -> Connection:
        """Older bags have no definitions; their messages are copied unread all the same."""
        definition, digest = original.msgdef.data, original.digest or UNKNOWN_HASH
        if not definition and original.msgtype in TYPES.types:
            definition, _ = TYPES.generate_msgdef(original.msgtype, ros_version=2)
        return self._writer.add_connection(
            original.topic, original.msgtype, msgdef=definition, rihs01=digest, **original.ext._asdict()
        )


def check_destination(source: Bag, path: Path) -> None:
    check_unused(path)
    if not source.is_mcap and URI_CHARACTERS & set(str(path.resolve())):
        raise SettingError(f"The path of an sqlite3 bag cannot have ?, # or %, as {path.resolve()} does.")


@contextmanager
def copy_bag(source: Bag, path: Path, added_types: dict[str, str]) -> Iterator[BagCopy]:
    """The bag appears whole or not at all, in the source's storage format."""
    storage = StoragePlugin.MCAP if source.is_mcap else StoragePlugin.SQLITE3
    try:
        # Humble cannot read the QoS profiles of version 9.
        with drafting_folder(path) as draft, Writer(draft, version=8, storage_plugin=storage) as writer:
            yield BagCopy(source, writer, added_types)
    except sqlite3.Error as error:
        raise GwcNetError(f"Cannot write {path}: {error}. Check the free space.") from error


def serialise(message: Message) -> memoryview:
    return TYPES.serialize_cdr(_typed(message), message.type)


def _typed(value: Any) -> Any:
    if isinstance(value, Message):
        return TYPES.types[value.type](**{name: _typed(field) for name, field in value.fields.items()})
    if isinstance(value, list):
        return [_typed(item) for item in value] if isinstance(value[0], Message) else np.array(value)
    return value
