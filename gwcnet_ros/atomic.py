"""Writes that a crash or a second writer cannot leave half done."""

import fcntl
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gwcnet_ros.errors import SettingError


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """Unless it is `durable`, the file may not survive a power cut."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def try_lock(file: IO) -> bool:
    """The lock lasts until the file is closed, or its process ends."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def remove_drafts(path: Path) -> None:
    """Clears what killed writers left. Call it only while no other process can be writing."""
    for draft in path.parent.glob(f".{path.name}.*"):
        draft.unlink()


def check_unused(folder: Path, flag: str = "--out") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingError(f"{folder} exists, and is not an empty folder. Choose another {flag}, or remove it.")


@contextmanager
def drafting_folder(folder: Path) -> Iterator[Path]:
    """Gives a free path of the same name. The folder made there takes the real one's place only if all goes well."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f"{folder.name}.unfinished.") as scratch:
        yield Path(scratch, folder.name)
        Path(scratch, folder.name).replace(folder)
