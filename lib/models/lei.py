"""Lei, Barzilay and Jaakkola (2016): sample a selection, and learn from its cost by REINFORCE."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..storage import Stored
from .generator_encoder import GeneratorEncoder


@dataclass(frozen=True)
class Penalty(Stored):
    """Lei et al.'s counts of selected units and of transitions or, given a `target`, FRESH's form:
    the share selected beyond the target, and transitions as a share of the length."""

    sparsity: float
    continuity: float
    target: float | None = None

    def __call__(self, gates: Tensor, real: Tensor) -> Tensor:
        selected = gates.sum(dim=1)
        transitions = (gates.diff(dim=1).abs() * real[:, 1:]).sum(dim=1)
        if self.target is not None:
            length = real.sum(dim=1)
            selected = torch.relu(selected / length - self.target)
            transitions = transitions / (length - 1).clamp(min=1)
        return self.sparsity * selected + self.continuity * transitions


def reinforce(costs: Tensor, log_probabilities: Tensor) -> Tensor:
    """A loss whose gradient estimates that of the expected cost. Both are samples x documents.

    One sample is the published estimate. With more, the mean cost of the other samples is
    subtracted from each, which lowers the variance and adds no bias.
    """
    advantages = costs.detach()
    if len(costs) > 1:
        advantages = advantages - (advantages.sum(dim=0) - advantages) / (len(costs) - 1)
    return (costs + advantages * log_probabilities).mean()


@dataclass(kw_only=True, eq=False)
class Lei(GeneratorEncoder):
    penalty: Penalty
    samples: int = 1

    def choose(self, vectors: Tensor, real: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and gates. A gate opens if its probability exceeds its draw from [0, 1).

        `draws` may have several rows for each document, in whole copies of the batch.
        """
        copies = len(draws) // len(vectors)
        outputs = self.network.generator(vectors, real).repeat(copies, 1, 1)
        logits = outputs[..., 0]
        if self.network.recurrent_selection:
            steps, memory = [], outputs.new_zeros(len(draws), self.network.memory.hidden_size)
            for output, draw in zip(outputs.unbind(dim=1), draws.unbind(dim=1), strict=True):
                steps.append(output[:, 0] + self.network.recall(memory)[:, 0])
                choice = (steps[-1].sigmoid() > draw).float()
                memory = self.network.memory(torch.cat([output, choice[:, None]], dim=1), memory)
            logits = torch.stack(steps, dim=1)
        return logits, ((logits.sigmoid() > draws) & real.repeat(copies, 1)).float()

    def unit_scores(self, vectors: Tensor, real: Tensor) -> Tensor:
        return self.choose(vectors, real, torch.full(real.shape, 0.5))[0].sigmoid()

    def loss(self, vectors: Tensor, real: Tensor, targets: Tensor) -> Tensor:
        copies = self.samples
        all_real = real.repeat(copies, 1)
        logits, gates = self.choose(vectors, real, torch.rand(all_real.shape))
        surprise = functional.binary_cross_entropy_with_logits(logits, gates, reduction="none")
        costs = self.network.reader.loss(
            vectors.repeat(copies, 1, 1), gates, targets.repeat(copies)
        )
        costs = costs + self.penalty(gates, all_real)
        return reinforce(costs.view(copies, -1), -(surprise * all_real).sum(dim=1).view(copies, -1))
