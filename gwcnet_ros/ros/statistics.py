"""What happened to the pairs since the last diagnostics."""

import time
from dataclasses import dataclass, field
from statistics import median

from gwcnet_ros.faults import Fault, FaultKind

LATENCY_FIGURE = "latency (ms)"


@dataclass
class Statistics:
    started: float = field(default_factory=time.monotonic)
    pairs: int = 0
    latencies: list[float] = field(default_factory=list)
    errors: dict[FaultKind, Fault] = field(default_factory=dict)
    valid_share: float | None = None
    floor: dict[str, str] = field(default_factory=dict)

    def figures(self) -> dict[str, str]:
        seconds = time.monotonic() - self.started
        return {
            "input rate (Hz)": f"{self.pairs / seconds:.1f}",
            "output rate (Hz)": f"{len(self.latencies) / seconds:.1f}",
            LATENCY_FIGURE: f"{1e3 * median(self.latencies):.1f}" if self.latencies else "",
            "valid pixels (%)": "" if self.valid_share is None else f"{100 * self.valid_share:.0f}",
            **self.floor,
        }
