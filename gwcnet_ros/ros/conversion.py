"""Turns our plain message fields into rclpy messages."""

from functools import cache
from importlib import import_module
from typing import Any

from gwcnet_ros.streams.messages import Message


@cache
def message_class(type_name: str) -> Any:
    package, _, name = type_name.rpartition("/")
    return getattr(import_module(package.replace("/", ".")), name)


def to_ros(value: Any) -> Any:
    if isinstance(value, list):
        return [to_ros(item) for item in value]
    if not isinstance(value, Message):
        return value
    message = message_class(value.type)()
    for name, field in value.fields.items():
        if name == "data":
            message.data.frombytes(field)  # assigning would convert byte by byte, a thousand times slower
        else:
            setattr(message, name, to_ros(field))
    return message
