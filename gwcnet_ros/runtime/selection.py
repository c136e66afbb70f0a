"""Chooses and opens a back end."""

import logging
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.runtime.installing import has_nvidia_gpu, pip_install, tensorrt_remedy
from gwcnet_ros.runtime.model import BareCheckpoint, Model, open_model
from gwcnet_ros.settings import MatcherSettings

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    module: str
    class_name: str
    remedy: Callable[[str], str]  # from the error
    needs_graph: bool = True


# In the order that `auto` tries them.
CANDIDATES = {
    "tensorrt": Candidate("tensorrt.backend", "TensorRtBackend", tensorrt_remedy),
    "openvino": Candidate("openvino_backend", "OpenVinoBackend", lambda _: f"Run {pip_install('openvino --no-deps')}"),
    "torch": Candidate("torch_backend", "TorchBackend", lambda _: f"Run {pip_install('torch')}", needs_graph=False),
}


def open_backend(settings: MatcherSettings, failed: dict[str, str]) -> Backend:
    """The back end that the settings name or, for `auto`, the first that can start and has not `failed` since."""
    model, obstacles = open_model(settings.model), dict(failed)
    for name in CANDIDATES if settings.backend == "auto" else [settings.backend]:
        if name in failed:
            continue
        try:
            backend = _open(name, model, settings)
        except BackendError as error:
            obstacles[name] = str(error)
            continue
        has_gpu = "tensorrt" in failed or ("tensorrt" in obstacles and has_nvidia_gpu())
        log.info("Running %s with %s. %s", settings.model, backend.description, _why(settings, model, obstacles))
        if has_gpu and not backend.uses_gpu:
            backend.warnings = (f"This machine's NVIDIA GPU is not used. {obstacles['tensorrt']}",)
        elif failed:
            backend.warnings = (" ".join([f"Using {name}, which is slower.", *failed.values()]),)
        for warning in backend.warnings:
            log.warning(warning)
        return backend
    preface = ["No back end can run the model."] if settings.backend == "auto" else []
    raise BackendError(" ".join([*preface, *dict.fromkeys(obstacles.values())]))


def _open(name: str, model: Model, settings: MatcherSettings) -> Backend:
    candidate = CANDIDATES[name]
    if candidate.needs_graph and isinstance(model, BareCheckpoint):
        raise BackendError(_export_advice(model))
    try:
        return getattr(import_module(f"gwcnet_ros.runtime.{candidate.module}"), candidate.class_name)(model, settings)
    except (
        ImportError,
        OSError,
        RuntimeError,
        BackendError,
    ) as error:  # a missing shared library can raise any of these
        raise BackendError(f"{name} cannot start: {error}. {candidate.remedy(str(error))}.") from error


def _why(settings: MatcherSettings, model: Model, obstacles: dict[str, str]) -> str:
    if isinstance(model, BareCheckpoint):
        return _export_advice(model)
    if settings.backend != "auto":
        return "It was asked for."
    if "cannot start" in obstacles.get("tensorrt", "") and not has_nvidia_gpu():
        obstacles = obstacles | {"tensorrt": "There is no NVIDIA GPU."}
    return " ".join(obstacles.values()) or "It is the first choice."


def _export_advice(model: BareCheckpoint) -> str:
    command = model.export_command(Path(model.weights.stem))
    return f"Only torch runs a bare checkpoint; `{command}` makes it fast."
