"""Undistorts and aligns one camera's images."""

import cv2
import numpy as np

from gwcnet_ros.rig.calibration import square
from gwcnet_ros.rig.geometry import Source

STEP = 4  # lenses bend so gently that the map is worked out at every few pixels only


class Rectifier:
    """`real` marks the rectified pixels that the image covers, and is None if it covers all."""

    def __init__(self, source: Source) -> None:
        self._maps: tuple[np.ndarray, np.ndarray] | None = None
        self.real: np.ndarray | None = None
        if source.changes_nothing:
            return
        view = source.view
        x, y = (
            (np.arange(-1, length // STEP + 2) * STEP + (STEP - 1) / 2 - centre) / focal
            for length, centre, focal in ((view.width, view.cx, view.fx), (view.height, view.cy, view.fy))
        )
        rays = np.dstack(np.broadcast_arrays(x, y[:, None], 1.0)) @ square(source.rotation)
        coarse = np.dstack(source.lens.project(rays)).clip(-1e4, 1e4).astype(np.float32)
        fine = cv2.resize(coarse, None, fx=STEP, fy=STEP)[STEP:, STEP:][: view.height, : view.width]
        self._maps = cv2.convertMaps(np.nan_to_num(fine, nan=-1e4), None, cv2.CV_16SC2)
        real = self(np.full(source.lens.camera.size[::-1], 255, np.uint8)) == 255
        self.real = None if real.all() else real

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return image if self._maps is None else cv2.remap(image, *self._maps, cv2.INTER_LINEAR)
