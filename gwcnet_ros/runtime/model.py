"""Finds a model and reads its folder."""

import hashlib
import json
import shlex
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from gwcnet_ros.errors import ModelError
from gwcnet_ros.input_format import InputFormat
from gwcnet_ros.runtime.selftest import SelfTestScore

MODEL_VERSION = 1
MANIFEST_NAME = "model.json"
WEIGHTS_NAME = "weights.pt"


def graph_name(precision: str) -> str:
    return f"{precision}.onnx"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class BareCheckpoint:
    """Weights that have not been exported. Only torch can run them."""

    weights: Path

    def export_command(self, folder: Path) -> str:
        return shlex.join(["gwcnet", "export", str(self.weights), "--out", str(folder)])


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    architecture: str
    input_format: InputFormat
    fixed_range: int | None  # the one range that its graphs search; None if they take any
    hashes: dict[str, str]
    self_test: SelfTestScore  # FP32's, at export

    @property
    def weights(self) -> Path:
        self._read(WEIGHTS_NAME)
        return self.path / WEIGHTS_NAME

    def has_graph(self, precision: str) -> bool:
        return graph_name(precision) in self.hashes

    def graph(self, precision: str) -> bytes:
        return self._read(graph_name(precision))

    def input_shapes(self, height: int, width: int, disparity_range: int) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(
            ("left", "right"), (1, height, width, self.input_format.channels)
        )
        return shapes if self.fixed_range else shapes | {"range": (disparity_range,)}

    def range_for(self, wanted: int) -> int:
        """The range that the graphs search when `wanted` is asked for."""
        if self.fixed_range and wanted > self.fixed_range:
            raise ModelError(
                f"{self.path} was exported for a disparity_range of {self.fixed_range}, not {wanted}. "
                f"Lower the setting, or export again with --disparity-range {wanted}."
            )
        return self.fixed_range or self.input_format.round_up(wanted)

    def _read(self, name: str) -> bytes:
        path, remedy = self.path / name, "Copy the whole model folder again, or redo `gwcnet export`."
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
        if sha256(content) != self.hashes.get(name):
            raise ModelError(f"{path} is damaged: its checksum differs from the one in {MANIFEST_NAME}. {remedy}")
        return content


Model = BareCheckpoint | ModelFolder


def shipped_models() -> dict[str, Path]:
    root = Path(str(resources.files("gwcnet_ros") / "models"))
    return {manifest.parent.name: manifest.parent for manifest in sorted(root.glob(f"*/{MANIFEST_NAME}"))}


def open_model(name: str) -> Model:
    """Opens a shipped name, a model folder or a checkpoint."""
    path = shipped_models().get(name) or Path(name).expanduser()
    if path.is_dir() or path.name == MANIFEST_NAME:
        return _open_folder(path if path.is_dir() else path.parent)
    if path.suffix == ".onnx":
        raise ModelError(f"{path} is a single graph; set `model` to the folder that `gwcnet export` wrote.")
    if path.is_file():
        return BareCheckpoint(path)
    raise ModelError(
        f"No model '{name}'. Give the path of a model folder or a checkpoint, "
        f"or the name of a model with shipped weights: {', '.join(shipped_models())}."
    )


def _open_folder(path: Path) -> ModelFolder:
    manifest_path = path / MANIFEST_NAME
    if not manifest_path.is_file():
        raise ModelError(
            f"{path} has no {MANIFEST_NAME}. Give a checkpoint file, or a folder written by `gwcnet export`."
        )
    try:
        manifest = json.loads(manifest_path.read_bytes())
        if manifest["format_version"] > MODEL_VERSION:
            raise ModelError(f"{path} was exported by a newer release; upgrade gwcnet_ros.")
        fill = manifest["input"]["fill"]
        input_format = InputFormat(**manifest["input"] | {"fill": fill and tuple(fill)})
        self_test = SelfTestScore(**manifest["self_test"])
        architecture, hashes = manifest["network"]["architecture"], dict(manifest["sha256"])
        return ModelFolder(path, architecture, input_format, manifest["disparity_range"], hashes, self_test)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{manifest_path} is damaged ({error!r}). Copy it again, or redo `gwcnet export`.") from error
