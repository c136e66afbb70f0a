"""Small datasets of textured planes, in each layout."""

import cv2
import numpy as np
from rigs import plane, rgb, texture


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".pfm":
        header = b"Pf\n%d %d\n-0.003922\n" % content.shape[::-1]
        path.write_bytes(header + content[::-1].astype("<f4").tobytes())
    elif path.suffix == ".npy":
        np.save(path, content)
    elif content.dtype.kind == "f":
        cv2.imwrite(str(path), np.nan_to_num(256 * content, posinf=0).astype(np.uint16))
    else:
        cv2.imwrite(str(path), content)


def write_pair(root, left, right, truth, shift=20, size=(96, 320), label=None):
    """A plane at `shift`, unlabelled in its first 40 columns. `label` is what the truth claims instead."""
    height, width = size
    views = plane(shift, width, height, texture(height, width + 160, seed=int(shift)))
    for name, view in zip((left, right), views, strict=True):
        write(root / name, rgb(view))
    if truth:
        write(root / truth, np.where(np.arange(width) >= 40, float(label or shift), np.inf) * np.ones((height, 1)))


def kitti2015(root, numbers=(0,), labels="disp_occ_0", part="training", **plane_options):
    for number in numbers:
        left, right, truth = (f"{part}/{folder}/{number:06}_10.png" for folder in ("image_2", "image_3", labels))
        write_pair(root, left, right, truth if part == "training" else None, **plane_options)
    return root


def plain_folder(root, shifts, **plane_options):
    for shift in shifts:
        names = f"left/{shift:03}.png", f"right/{shift:03}.png", f"disparity/{shift:03}.pfm"
        write_pair(root, *names, shift, **plane_options)
    return root
