"""Muon: momentum whose update is orthogonalised. On small networks it needs far fewer steps than Adam."""

import torch
from torch import Tensor, nn

from gwcnet_ros.network.replay import Replayed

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

    def __init__(self, kernels: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})
        self._kernels, self._device = kernels, kernels[0].device
        self._descend = Replayed(self._update) if self._device.type == "cuda" else self._update

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        self._descend(torch.tensor(self.param_groups[0]["lr"], dtype=torch.float32, device=self._device))

    def _update(self, rate: Tensor) -> None:
        updates = [self._look_ahead(kernel).flatten(1) for kernel in self._kernels]
        # A GPU minds the number of operations, and a CPU the padding.
        for together in [updates] if rate.is_cuda else ([update] for update in updates):
            orthogonalise(together)
        kept = 1 - rate * self.param_groups[0]["weight_decay"]
        for kernel, update in zip(self._kernels, updates, strict=True):
            kernel.mul_(kept).addcmul_(update.reshape(kernel.shape), rate, value=-0.2 * max(update.shape) ** 0.5)

    def _look_ahead(self, parameter: Tensor) -> Tensor:
        state, gradient = self.state[parameter], parameter.grad
        assert gradient is not None
        if not state:
            state["momentum"] = torch.zeros_like(parameter)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
