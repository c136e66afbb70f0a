"""What `gwcnet eval` writes: a table, JSON, error maps and KITTI submissions."""

import json
import math
import re
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gwcnet_ros.atomic import check_unused, write_atomically
from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import Benchmark, Dataset
from gwcnet_ros.evaluation.drive_scores import FIGURES, figures
from gwcnet_ros.evaluation.methods import SGBM, Method
from gwcnet_ros.evaluation.metrics import MAX_TRUTH, METRICS, Score, average
from gwcnet_ros.evaluation.scoring import SPLIT_NAMES, Outcome
from gwcnet_ros.stereo.colours import colour_error
from gwcnet_ros.stereo.files import write_image, write_kitti_disparity

REPORT_VERSION = 1


class Report:
    def __init__(self, dataset: Dataset, split: str, methods: list[Method]) -> None:
        self._dataset, self._split = dataset, split
        self._scores: dict[Method, dict[str, Score]] = {method: {} for method in methods}
        self._drives: dict[Method, dict[str, Counter[str]]] = {}

    def add(self, outcome: Outcome) -> None:
        if outcome.score:
            self._scores[outcome.method][outcome.pair.name] = outcome.score

    def add_drive_frame(self, method: Method, drive: str, counts: Counter[str]) -> None:
        self._drives.setdefault(method, {}).setdefault(drive, Counter()).update(counts)

    def table(self) -> str:
        means, metric, skipped = self._means(), self._dataset.benchmark.metric, len(self._skipped())
        lines = [
            f"{self._dataset.benchmark.name}, {len(self._dataset.pairs) - skipped} {SPLIT_NAMES[self._split]} pairs, "
            f"scored on {self._dataset.labels}"
            + (f"; {skipped} more skipped, as under a tenth of their truth is below {MAX_TRUTH}" if skipped else "")
        ]
        name_width = max(len("Dense"), *(len(method.name) for method in means)) + 2
        for title, part in (("Dense", "dense"), ("Kept", "kept")):
            headings = [*METRICS, f"{metric} / SGBM", *(["kept %"] if part == "kept" else [])]
            lines += ["", title.ljust(name_width) + _cells(headings, headings)]
            baseline = getattr(means[SGBM], part)[metric]
            for method, score in means.items():
                errors = getattr(score, part)
                row = [*errors.values(), errors[metric] / baseline if baseline else math.nan, score.kept_percent]
                lines.append(method.name.ljust(name_width) + _cells([f"{x:.2f}" for x in row], headings))
        return "\n".join(lines + [line for method in self._drives for line in self._drive_table(method)])

    def _drive_table(self, method: Method) -> list[str]:
        scored, title = self._drive_figures(method), f"Drives, {method.name}"
        rows = [*scored["each"].items(), ("all", scored["all"])]
        width, headings = max(len(title), *map(len, scored["each"])) + 2, list(FIGURES)
        lines = [name.ljust(width) + _cells([f"{x:.2f}" for x in row.values()], headings) for name, row in rows]
        return ["", title.ljust(width) + _cells(headings, headings), *lines]

    def _drive_figures(self, method: Method) -> dict[str, Any]:
        drives = self._drives[method]
        each = {name: figures(counts) for name, counts in drives.items()}
        return {"all": figures(sum(drives.values(), Counter())), "each": each}

    def as_json(self) -> str:
        models = [
            {"name": method.name, "description": method.description, **_plain(asdict(mean))}
            | {"pairs": {name: _plain(asdict(score)) for name, score in self._scores[method].items()}}
            | ({"drives": self._drive_figures(method)} if method in self._drives else {})
            for method, mean in self._means().items()
        ]
        dataset = {"dataset": self._dataset.benchmark.name, "labels": self._dataset.labels, "split": self._split}
        content = {"format_version": REPORT_VERSION, **dataset, "skipped": self._skipped(), "models": models}
        return json.dumps(content, indent=2, allow_nan=False) + "\n"

    def write_error_map(self, folder: Path, outcome: Outcome) -> None:
        """Models are numbered, since two paths can end in the same name."""
        number, name = list(self._scores).index(outcome.method) + 1, Path(outcome.method.name).name
        path = folder / f"{number}_{re.sub(r'[^A-Za-z0-9.-]+', '_', name)}" / f"{outcome.pair.name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, colour_error(outcome.disparity, outcome.truth, outcome.valid))

    def _skipped(self) -> list[str]:
        return [pair.name for pair in self._dataset.pairs if pair.name not in self._scores[SGBM]]

    def _means(self) -> dict[Method, Score]:
        if not self._scores[SGBM]:
            raise InputError(
                f"No pair has a tenth of its truth between 0 and {MAX_TRUTH} px. Use a smaller resolution of the "
                "dataset; and for its test split, --submission."
            )
        return {method: average(list(scores.values())) for method, scores in self._scores.items()}


def check_report_path(path: Path) -> None:
    """Only an earlier report may be replaced: anything else may be an input."""
    if path.is_dir() or (path.is_file() and not _is_report(path)):
        raise InputError(f"{path} exists, and is no earlier report. Choose another --json.")


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb'$|\{\s*"format_version": \d+,\s*"dataset"', file.read(100)))


def write_report(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(text)
    else:
        write_atomically(path.resolve(), text.encode())


def submission_folder(folder: Path, benchmark: Benchmark) -> Path:
    """Creates the folder in which KITTI's server expects the files, once `folder` is zipped."""
    if benchmark.submission_folder is None:
        raise InputError(f"--submission is for KITTI 2012 and 2015, and this is {benchmark.name}.")
    check_unused(folder, "--submission")
    (folder / benchmark.submission_folder).mkdir(parents=True, exist_ok=True)
    return folder / benchmark.submission_folder


def write_submission(folder: Path, outcome: Outcome) -> None:
    write_kitti_disparity(folder / outcome.pair.left.name, outcome.disparity)


def _cells(texts: list[str], headings: list[str]) -> str:
    return "".join(text.rjust(max(len(heading), 6) + 2) for text, heading in zip(texts, headings, strict=False))


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN."""
    return {
        key: _plain(value) if isinstance(value, dict) else None if math.isnan(value) else value
        for key, value in values.items()
    }
