"""Shows how a run is going: a progress bar, log lines, and TensorBoard's curves and pictures."""

import logging
import math
from pathlib import Path
from statistics import fmean
from time import perf_counter

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from gwcnet_ros.training.validation import Verdict

CURVE_STEPS = 20

log = logging.getLogger(__name__)


class Monitor:
    """Only the leading process gives a `folder`; the others show nothing."""

    def __init__(self, folder: Path | None, first_step: int, steps: int) -> None:
        self._shown = folder is not None
        self._steps = steps
        # Hides what a killed run wrote after its last checkpoint.
        self._board = SummaryWriter(str(folder), purge_step=first_step + 1 if first_step else 0) if folder else None
        self._bar = tqdm(initial=first_step, total=steps, unit="step", disable=None if folder else True)
        self._losses: list[float] = []
        self._waited, self._since = 0.0, perf_counter()

    def stepped(self, step: int, loss: float, rate: float, waited: float) -> None:
        self._losses.append(loss)
        self._waited += waited
        self._bar.set_postfix_str(f"loss {_known_mean(self._losses[-CURVE_STEPS:]):.3f}", refresh=False)
        self._bar.update()
        if self._board and (step % CURVE_STEPS == 0 or step == self._steps):
            self._board.add_scalar("train/loss", _known_mean(self._losses[-CURVE_STEPS:]), step)
            self._board.add_scalar("train/learning rate", rate, step)

    def summarise(self, step: int) -> None:
        """Covers the steps since the last summary."""
        skipped, seconds = sum(map(math.isnan, self._losses)), perf_counter() - self._since
        self._say(
            f"step {step} of {self._steps}: loss {_known_mean(self._losses):.3f}; "
            f"{seconds / len(self._losses):.3f} s a step, {self._waited / seconds:.1%} of it waiting for samples"
            + (f"; {skipped} steps skipped, without labels or not finite" if skipped else "")
        )
        self._losses, self._waited, self._since = [], 0.0, perf_counter()

    def validated(self, step: int, verdict: Verdict, is_best: bool) -> None:
        score = verdict.score
        errors = ", ".join(f"{name} {value:.2f}" for name, value in score.dense.items())
        self._say(f"step {step}, validation: {errors}" + (f"; the best {verdict.metric} yet" if is_best else ""))
        if self._board:
            for part, figures in (("dense", score.dense), ("kept", score.kept | {"share": score.kept_percent})):
                for name, value in figures.items():
                    self._board.add_scalar(f"validation {part}/{name}", value, step)
            self._board.add_image("view, disparity and error", verdict.picture, step, dataformats="HWC")

    def close(self) -> None:
        self._bar.close()
        if self._board:
            self._board.close()

    def _say(self, text: str) -> None:
        if self._shown:
            with tqdm.external_write_mode():
                log.info(text)


def _known_mean(values: list[float]) -> float:
    return fmean([value for value in values if not math.isnan(value)] or [math.nan])
