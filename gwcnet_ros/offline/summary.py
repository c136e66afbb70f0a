"""How a run over many pairs went."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from gwcnet_ros.faults import Fault, FaultKind

log = logging.getLogger(__name__)


@dataclass
class Summary:
    """Each kind of fault is logged when it first occurs, and then only counted. Each unreadable pair is named."""

    pairs: int = 0
    incomplete: int = 0  # pairs that lack an output that was asked for
    written: int = 0
    _first: dict[object, str] = field(default_factory=dict)
    _counts: Counter[object] = field(default_factory=Counter)

    def add(self, name: str, written: int, wanted: int, faults: Iterable[Fault]) -> None:
        self.pairs += 1
        self.written += written
        self.incomplete += written < wanted
        for fault in faults:
            self.note(name, fault, has_cost=written < wanted)

    def note(self, name: str, fault: Fault, has_cost: bool = False) -> None:
        has_many_causes = fault.kind in (FaultKind.UNREADABLE, FaultKind.DOUBTFUL_CALIBRATION)
        key = fault if has_many_causes else fault.kind
        self._counts[key] += 1
        if key not in self._first:
            self._first[key] = f"{name}: {fault if has_cost else fault.message}"
            log.warning(self._first[key])

    @property
    def repeated_problems(self) -> list[str]:
        return [f"{count} times, first at {self._first[key]}" for key, count in self._counts.items() if count > 1]
