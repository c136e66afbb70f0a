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


def orthogonalise(matrices: list[Tensor]) -> None:
    """In place, and all at once: padding with zeros changes nothing."""
    wide = [matrix.T if matrix.shape[0] > matrix.shape[1] else matrix for matrix in matrices]
    stack = wide[0].new_zeros(len(wide), *map(max, zip(*(matrix.shape for matrix in wide), strict=True)))
    for index, matrix in enumerate(wide):
        stack[index, : matrix.shape[0], : matrix.shape[1]] = matrix
    a, b, c = NEWTON_SCHULZ
    stack /= stack.norm(dim=(1, 2), keepdim=True) + 1e-7
    for _ in range(5):
        gram = stack @ stack.mT
        stack = torch.baddbmm(stack, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), stack, beta=a)
    for index, matrix in enumerate(wide):
        matrix.copy_(stack[index, : matrix.shape[0], : matrix.shape[1]])


class Muon(torch.optim.Optimizer):
    """For convolution kernels, which `torch.optim.Muon` refuses. Scaled so that it takes Adam's learning rate."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            updates = [self._look_ahead(parameter).flatten(1) for parameter in group["params"]]
            # A GPU minds the number of operations, and a CPU the padding.
            for together in [updates] if updates[0].is_cuda else ([update] for update in updates):
                orthogonalise(together)
            for parameter, update in zip(group["params"], updates, strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(update.reshape(parameter.shape), alpha=0.2 * max(update.shape) ** 0.5 * group["lr"])

    def _look_ahead(self, parameter: Tensor) -> Tensor:
        state, gradient = self.state[parameter], parameter.grad
        assert gradient is not None
        if not state:
            state["momentum"] = torch.zeros_like(parameter)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
