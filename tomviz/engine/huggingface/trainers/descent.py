"""Gradient descent whose whole state is bytes, so that a run can stop anywhere and end the same."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

_WARM_UP = 0.03
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")

Group = tuple[Mapping[str, Tensor], float]
"""Weights as they are before the first step, and their highest learning rate."""


class Descent:
    """Adam, at a rate that warms up, holds, and falls to zero over the run's second half."""

    def __init__(self, groups: Sequence[Group], state: bytes | None, device: torch.device) -> None:
        saved = safetensors.torch.load(state) if state else {}
        self.weights = {
            name: saved.get(name, weight).to(device).requires_grad_()
            for fresh, _ in groups
            for name, weight in fresh.items()
        }
        self._rates = [rate for _, rate in groups]
        self._optimiser = torch.optim.Adam(
            [{"params": [self.weights[name] for name in fresh]} for fresh, _ in groups],
            fused=True,
        )
        for name, weight in self.weights.items() if saved else ():
            self._optimiser.state[weight] = {m: saved[f"{m}:{name}"].to(device) for m in _MOMENTS}

    def run(self, steps: range, total: int, loss_at: Callable[[int], Tensor]) -> tuple[float, ...]:
        """Take `steps` of a run that has `total`, and return their losses."""
        losses = []
        for step in steps:
            pace = min((step + 1) / (_WARM_UP * total), 1.0) * min(2 * (1 - step / total), 1.0)
            for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
                group["lr"] = pace * rate
            loss = loss_at(step)
            loss.backward()
            nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
            self._optimiser.step()
            self._optimiser.zero_grad()
            losses.append(loss.item())
        return tuple(losses)

    @property
    def state(self) -> bytes:
        moments = {
            f"{moment}:{name}": self._optimiser.state[weight][moment]
            for name, weight in self.weights.items()
            for moment in _MOMENTS
        }
        return safetensors.torch.save(self.weights | moments)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()}
