"""Chooses and opens a back end."""

import logging
import shlex
from importlib import import_module
from typing import NamedTuple

from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.backend import Backend
from gwcnet_ros.runtime.model import BareCheckpoint, Model, open_model
from gwcnet_ros.settings import MatcherSettings

# Ubuntu 24.04 refuses a plain `pip install`; --no-deps leaves the system's NumPy alone.
PIP_ON_A_ROBOT = "PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user --no-deps"

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    class_name: str
    install: str
    needs_graph: bool = True


# In the order that `auto` tries them.
CANDIDATES = {
    "openvino": Candidate("OpenVinoBackend", f"run `{PIP_ON_A_ROBOT} openvino` (in a venv: `pip install openvino`)"),
    "torch": Candidate("TorchBackend", "run `pip install torch`", needs_graph=False),
}


def open_backend(settings: MatcherSettings) -> Backend:
    """The back end that the settings name or, for `auto`, the first that works."""
    model, obstacles = open_model(settings.model), []
    for name in CANDIDATES if settings.backend == "auto" else [settings.backend]:
        try:
            backend = _open(name, model, settings)
        except BackendError as error:
            obstacles.append(str(error))
            continue
        why = " ".join(obstacles) or ("It is the first choice." if settings.backend == "auto" else "It was asked for.")
        log.info("Running %s with %s. %s", settings.model, backend.description, why)
        return backend
    raise BackendError(" ".join(["No back end can run the model.", *obstacles]))


def _open(name: str, model: Model, settings: MatcherSettings) -> Backend:
    candidate = CANDIDATES[name]
    if candidate.needs_graph and isinstance(model, BareCheckpoint):
        command = shlex.join(["gwcnet", "export", str(model.weights), "--out", model.weights.stem])
        raise BackendError(f"{name} needs a model folder, not a bare checkpoint: run `{command}`.")
    try:
        module = import_module(f"gwcnet_ros.runtime.{name}_backend")
    except ImportError as error:
        raise BackendError(f"{name} cannot be imported ({error}): {candidate.install}.") from error
    return getattr(module, candidate.class_name)(model, settings)
