"""Training and explaining, against the usual ways. Both sides get their vectors ready-made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from captum.attr import FeatureAblation
from torch import Tensor, nn

from lib.evaluation import spread
from lib.models.bagnets import BagNets
from lib.models.simple_net import SimpleNet
from lib.models.training import Training
from lib.run import Run
from lib.scoring import leave_one_out
from lib.types import Document, Floats

from .timing import Row, timed


def bagnets(run: Run) -> Iterator[Row]:
    stored = run.model("BNAll")
    for size in 32, 320:
        documents = spread(run.documents("study", "test"), size)
        vectors = stored.encoder.vectors(documents)
        theirs, _ = timed(_padded_epoch, _padded(vectors, stored.slots), repeats=3)
        for name in "BNAll", "BNRats":
            ready = replace(run.model(name), encoder=_Ready(vectors))
            ours, _ = timed(_epoch, ready, documents, repeats=3)
            yield Row(
                f"a {name} epoch, {size} reviews", "padded float32 convolutions", ours, theirs
            )


def _epoch(model: BagNets, documents: list[Document]) -> None:
    list(model.train_epochs(documents, Training(1, 1e-5)))


def _padded(vectors: Sequence[Floats], slots: int) -> Tensor:
    rows = [np.pad(own[:slots], [(0, max(0, slots - len(own))), (0, 0)]) for own in vectors]
    return torch.from_numpy(np.stack(rows))


def _padded_epoch(inputs: Tensor) -> None:
    width = inputs.shape[-1]
    layers = [layer for _ in range(6) for layer in (nn.Conv1d(width, width, 1), nn.ReLU())]
    network = nn.Sequential(*layers, nn.Conv1d(width, 1, 1), nn.Sigmoid())
    optimiser = torch.optim.Adam(network.parameters(), 1e-5)
    for batch in inputs.split(32):
        optimiser.zero_grad()
        means = network(batch.transpose(1, 2)).mean(dim=(1, 2))
        nn.functional.binary_cross_entropy(means, torch.arange(len(batch)) % 2.0).backward()
        optimiser.step()


def ablation(run: Run) -> Iterator[Row]:
    net: SimpleNet = run.model("SimpleNet")
    flat = net.network.weights.detach().transpose(0, 1).flatten(1)
    captum = FeatureAblation(
        lambda x: nn.functional.linear(x.flatten(1), flat, net.network.bias).softmax(-1)
    )

    def theirs(inputs: Tensor, documents: list[Document]) -> list[Floats]:
        scores = []
        for own, document in zip(inputs[:, None], documents, strict=True):
            groups = torch.arange(own.shape[1]).clamp(max=len(document))[None, :, None]
            target = int(captum.forward_func(own).argmax())
            scores.append(
                captum.attribute(own, target=target, feature_mask=groups)[
                    0, : len(document), 0
                ].numpy()
            )
        return scores

    for size in 5, 200:
        documents = spread([d for d in run.documents("study") if len(d) <= net.network.slots], size)
        vectors = net.encoder.vectors(documents)
        ready = replace(net, encoder=_Ready(vectors))
        ours, scored = timed(leave_one_out, ready, documents, repeats=5)
        slow, reference = timed(theirs, _padded(vectors, net.network.slots), documents, repeats=2)
        gap = max(abs(a - b).max() for (_, a), b in zip(scored, reference, strict=True))
        yield Row(
            f"leave-one-out, {len(documents)} reviews",
            "Captum",
            ours,
            slow,
            f"scores within {gap:.0e}",
        )


class _Ready:
    def __init__(self, vectors: list[Floats]) -> None:
        self.vectors = lambda documents: vectors
