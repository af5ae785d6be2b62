"""The one training loop."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from .embedding.batching import by_length
from .progress import progress

Example = TypeVar("Example")


@dataclass(frozen=True)
class Training:
    epochs: int
    learning_rate: float
    batch_size: int = 32
    weight_decay: float = 0.0
    annealed: bool = False

    def share_of_rate(self, step: int, steps: int) -> float:
        """If annealed, the rate rises over the first tenth of the steps, then falls to zero."""
        return min(10 * (step + 1) / steps, 1.1 * (1 - step / steps), 1) if self.annealed else 1


def descend(
    network: nn.Module,
    loss_of: Callable[[list[Example]], Tensor],
    examples: Sequence[Example],
    training: Training,
    seed: int,
    lengths: Sequence[int] | None = None,  # if given, a batch holds examples of similar length
    groups: list[dict[str, Any]] | None = None,  # weights with learning rates of their own
    after_epoch: Callable[[float], None] | None = None,  # is told the epoch's mean loss
) -> None:
    """Change the network's weights, one batch of examples at a time, to make the loss smaller."""
    epochs = shuffled_batches(len(examples), training, seed, lengths)
    steps = sum(len(batches) for batches in epochs)
    optimiser = torch.optim.AdamW(
        groups or network.parameters(),
        lr=training.learning_rate,
        weight_decay=training.weight_decay,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: training.share_of_rate(step, steps)
    )
    with progress("Training", steps, "steps") as bar:
        for batches in epochs:
            network.train()  # switches dropout on
            losses = []
            for batch in batches:
                loss = loss_of([examples[i] for i in batch])
                optimiser.zero_grad()
                loss.backward()  # works out the gradient
                optimiser.step()  # moves each weight a little against it
                schedule.step()
                losses.append(loss.item())
                bar.update()
            network.eval()
            if after_epoch:
                after_epoch(float(np.mean(losses)))


def batch_size_for(documents: Sized) -> int:
    """32, or less on a corpus so small that an epoch would have too few steps to learn from."""
    return min(32, max(4, len(documents) // 30))


def shuffled_batches(
    count: int, training: Training, seed: int, lengths: Sequence[int] | None
) -> list[list[np.ndarray]]:
    """For each epoch, the numbers of the examples in each batch."""
    generator, size = np.random.default_rng(seed), training.batch_size

    def epoch() -> list[np.ndarray]:
        if lengths is None:
            return np.split(generator.permutation(count), range(size, count, size))
        order = np.lexsort([generator.random(count), np.array(lengths)])
        budget = 3 * size * int(np.median(lengths))  # one huge example does not inflate a batch
        batches = [
            np.array(group)
            for batch in np.split(order, range(size, count, size))
            for group in by_length(lengths, batch.tolist(), budget)
        ]
        return [batches[index] for index in generator.permutation(len(batches))]

    return [epoch() for _ in range(training.epochs)]
