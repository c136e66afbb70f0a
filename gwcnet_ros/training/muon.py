"""Muon: momentum whose update is orthogonalised. On small networks it needs far fewer steps than Adam."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.92
# The quintic Newton-Schulz iteration of Jordan et al., 2024.
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def suits_muon(parameter: Tensor) -> bool:
    """True for kernels that mix many channels into many; biases, norms and output layers are left to Adam."""
    return parameter.ndim > 2 and min(len(parameter), parameter[0].numel()) >= 8 and parameter[0].numel() != 9


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon(torch.optim.Optimizer):
    """For convolution kernels, which `torch.optim.Muon` refuses. Scaled so that it takes Adam's learning rate."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                state = self.state[parameter]
                if not state:
                    state["momentum"] = torch.zeros_like(parameter)
                momentum = state["momentum"].lerp_(parameter.grad, 1 - MOMENTUM)
                update = _orthogonalise(parameter.grad.lerp(momentum, MOMENTUM).flatten(1))
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(update.reshape(parameter.shape), alpha=0.2 * max(update.shape) ** 0.5 * group["lr"])
