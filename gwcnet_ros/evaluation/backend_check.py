"""What is installed, and whether a back end works on this machine."""

from importlib import import_module

from gwcnet_ros.evaluation.timing import median_seconds
from gwcnet_ros.runtime.model import ModelFolder, open_model
from gwcnet_ros.runtime.privacy import block_analytics
from gwcnet_ros.runtime.selftest import SelfTestScore, self_test, synthetic_pair
from gwcnet_ros.stereo.matcher import StereoMatcher

LIBRARIES = ("numpy", "cv2", "rclpy", "tensorrt", "cuda.bindings", "openvino", "torch")
# A bare checkpoint has no score from export to be compared with.
ASSUMED_REFERENCE = SelfTestScore(median_error=0.5, bad_share=0.05)


def installed_versions() -> dict[str, str]:
    block_analytics()
    versions = {}
    for name in LIBRARIES:
        try:
            versions[name] = str(getattr(import_module(name), "__version__", "installed")).split("-")[0]
        except ModuleNotFoundError:
            versions[name] = "missing"
        except (ImportError, OSError, RuntimeError) as error:
            versions[name] = f"broken ({error})"
    return versions


def examine(matcher: StereoMatcher, width: int, height: int) -> tuple[SelfTestScore, float]:
    """The self-test's score and the median seconds of a whole call. Raises BackendError if the test fails."""
    model, backend = open_model(matcher.settings.model), matcher.backend
    reference = model.self_test if isinstance(model, ModelFolder) else ASSUMED_REFERENCE
    score = self_test(backend, backend.input_format.round_up(height), backend.input_format.round_up(width), reference)
    left, right, _ = synthetic_pair(height, width, matcher.disparity_range)
    return score, median_seconds(lambda: matcher(left, right))
