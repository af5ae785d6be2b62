"""The one training loop, and the base of every network."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..embedding.batching import by_length
from ..progress import progress
from ..storage import Stored


@dataclass(frozen=True)
class Training:
    epochs: int
    learning_rate: float
    batch_size: int = 32
    weight_decay: float = 0.0
    annealed: bool = False  # warm up over the first tenth of the steps, then fall to zero


def batch_size_for(documents: Sized) -> int:
    """32, or less on a corpus so small that an epoch would have too few steps to learn from."""
    return min(32, max(4, len(documents) // 30))


@dataclass(kw_only=True, eq=False, repr=False)
class Network(nn.Module, Stored):
    """A torch module whose fields say how to build it, with weights drawn from its seed."""

    seed: int = 0

    def __post_init__(self) -> None:
        super().__init__()
        torch.manual_seed(self.seed)
        self.build()
        self.eval()

    def build(self) -> None:
        raise NotImplementedError

    def state(self) -> dict[str, np.ndarray]:
        return {
            name: weights.detach().cpu().numpy().copy()
            for name, weights in self.named_parameters()
            if weights.requires_grad
        }

    def restore(self, state: dict[str, np.ndarray]) -> None:
        if state.keys() != self.state().keys():
            raise ValueError(f"The stored weights do not fit {type(self).__name__}.")
        self.load_state_dict({name: torch.tensor(w) for name, w in state.items()}, strict=False)


def descend(
    network: Network,
    loss_of: Callable[[np.ndarray], Tensor],
    examples: int | Sequence[int],
    training: Training,
    groups: list[dict[str, Any]] | None = None,
) -> Iterator[float]:
    """Minimise `loss_of(indices of a batch)` with Adam, and yield each epoch's mean loss.

    `examples` is their number or, for a network that pads, their lengths: a batch then holds
    examples of similar length.
    """
    torch.manual_seed(network.seed)
    generator = np.random.default_rng(network.seed)
    epochs = [_batches(examples, training.batch_size, generator) for _ in range(training.epochs)]
    steps = sum(map(len, epochs))
    optimiser = torch.optim.AdamW(
        groups or [{"params": [w for w in network.parameters() if w.requires_grad]}],
        lr=training.learning_rate,
        weight_decay=training.weight_decay,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: (
            min(10 * (step + 1) / steps, 1.1 * (1 - step / steps), 1) if training.annealed else 1
        ),
    )
    with progress(f"Training {type(network).__name__}", steps, "steps") as bar:
        for batches in epochs:
            network.train()
            losses = []
            for batch in batches:
                loss = loss_of(batch)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                losses.append(loss.item())
                bar.update()
            network.eval()
            yield float(np.mean(losses))


def _batches(
    examples: int | Sequence[int], size: int, generator: np.random.Generator
) -> list[np.ndarray]:
    if isinstance(examples, int):
        return np.split(generator.permutation(examples), range(size, examples, size))
    order = np.lexsort([generator.random(len(examples)), np.array(examples)])
    budget = 3 * size * int(np.median(examples))  # one huge example does not inflate a batch
    batches = [
        np.array(group)
        for batch in np.split(order, range(size, len(order), size))
        for group in by_length(examples, batch.tolist(), budget)
    ]
    return [batches[index] for index in generator.permutation(len(batches))]
