"""Engines on disk. The cache is a convenience: whatever goes wrong with it costs only a rebuild."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from gwcnet_ros.atomic import remove_drafts, try_lock, write_atomically
from gwcnet_ros.runtime.model import sha256

CACHE_VERSION = 1

log = logging.getLogger(__name__)


class Engine(NamedTuple):
    plan: bytes
    precision: str
    warning: str = ""  # why it is not in the precision first tried


def cache_folder(chosen: str) -> Path:
    default = os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "gwcnet_ros")
    return Path(os.path.expanduser(chosen or default))


class CacheEntry:
    """`job` says what is built, and `machine` by what. A change in either makes an engine stale."""

    def __init__(self, folder: Path, job: dict[str, Any], machine: dict[str, Any]) -> None:
        self._job_name = _digest({"version": CACHE_VERSION} | job)
        self.path = folder / f"{self._job_name}-{_digest(machine)}.engine"

    @contextmanager
    def locked(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        """Lets one process build while the others wait for its result."""
        with ExitStack() as held:
            with suppress(OSError):  # `store` tells the user
                self.path.parent.mkdir(parents=True, exist_ok=True)
                lock = held.enter_context(self.path.with_suffix(".lock").open("a"))
                while not try_lock(lock):
                    while_waiting()
                    time.sleep(0.1)
                remove_drafts(self.path)
            yield

    def load(self) -> Engine | None:
        try:
            checksum, _, content = self.path.read_bytes().partition(b"\n")
        except OSError:
            if set(self.path.parent.glob(f"{self._job_name}-*.engine")) - {self.path}:
                log.info("The cached engine is from another TensorRT version, driver or GPU; building a new one.")
            return None
        if checksum != sha256(content).encode():
            log.warning("The cached engine %s is damaged; building it again.", self.path)
            return None
        description, _, plan = content.partition(b"\n")
        return Engine(plan, *json.loads(description))

    def store(self, engine: Engine) -> str:
        """Returns a warning if the engine could not be kept."""
        content = json.dumps(engine[1:]).encode() + b"\n" + engine.plan
        try:
            write_atomically(self.path, sha256(content).encode() + b"\n" + content)
        except OSError as error:
            return (
                f"Cannot keep the engine in {self.path.parent} ({error.strerror}), so every start builds it again. "
                "Set `engine_cache` to a writable folder."
            )
        return ""


def _digest(values: dict[str, Any]) -> str:
    return sha256(json.dumps(values, sort_keys=True).encode())[:16]
