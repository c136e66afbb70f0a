"""Picks varied, sharp pairs from a recording of any length."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.offline.image_pairs import NamedPair
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.stereo.views import resize

FEWEST, MOST = 6, 48
THUMBNAIL = 32, 24
ALIKE = 0.2  # the RMS difference of thumbnails, each scaled to a contrast of 1
SHARPER = 1.1  # by this factor a pair replaces one that is alike


class Pick(NamedTuple):
    left: np.ndarray  # grey, as the model gets it
    right: np.ndarray
    thumbnail: np.ndarray
    sharpness: float


def pick_pairs(pairs: Iterable[NamedPair], pipeline: StereoPipeline, advance: Callable[[], object]) -> list[Pick]:
    """In the recording's order. Never more than MOST are held, and only those that would be kept are matched."""
    picks: list[Pick] = []
    refusals: Counter[str] = Counter()
    count = 0
    for pair in pairs:
        count += 1
        advance()
        try:
            pick = _describe(*pipeline.model_input(*pair.images(), pair.rig))
            needless = _needless([*picks, pick])
            if needless == len(picks):
                refusals["They look like earlier ones; move the camera."] += 1
                continue
            faults = pipeline(*pair.images(), pair.rig).faults
        except InputError as error:
            refusals[str(error)] += 1
            continue
        if fault := next((fault for fault in faults if fault.is_error), None):
            refusals[fault.message] += 1
            continue
        picks = [each for index, each in enumerate([*picks, _describe_again(pipeline, pair)]) if index != needless]
    if len(picks) < FEWEST:
        why = f" Of the others: {refusals.most_common(1)[0][0]}" if refusals else " Record more, while moving."
        raise InputError(f"Only {len(picks)} of {count} pairs can be learnt from, and {FEWEST} are needed.{why}")
    return picks


def _describe_again(pipeline: StereoPipeline, pair: NamedPair) -> Pick:
    """Matching the pair may have corrected the rig."""
    return _describe(*pipeline.model_input(*pair.images(), pair.rig))


def _describe(left: np.ndarray, right: np.ndarray) -> Pick:
    thumbnail = resize(left, *THUMBNAIL).astype(np.float32).ravel()
    contrast = thumbnail.std() + 1
    # At half size, where sensor noise counts for less. Motion blurs one direction, so the weaker one decides.
    half = cv2.pyrDown(left)
    steps = min(cv2.norm(half[1:], half[:-1]), cv2.norm(half[:, 1:], half[:, :-1]))
    return Pick(left, right, (thumbnail - thumbnail.mean()) / contrast, steps / half.size**0.5)


def _needless(picks: list[Pick]) -> int | None:
    """Of the two that are most alike, the less sharp; or None while there is room for both."""
    thumbnails = np.array([pick.thumbnail for pick in picks])
    products = thumbnails @ thumbnails.T / thumbnails.shape[1]
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    squares[np.tril_indices(len(picks))] = np.inf
    older, newer = divmod(int(squares.argmin()), len(picks))
    if squares[older, newer] > ALIKE**2 and len(picks) <= MOST:
        return None
    return older if picks[newer].sharpness > SHARPER * picks[older].sharpness else newer
