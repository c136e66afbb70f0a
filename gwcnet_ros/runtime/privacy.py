"""Keeps the libraries that we import from reporting to analytics services."""

import os
import sys


def block_analytics() -> None:
    """Call before importing openvino, nncf or onnxruntime. It affects this process and its children only."""
    # OpenVINO and nncf fall back to silent stubs when this import fails, as None in sys.modules makes it.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
