"""Leave-one-out against Captum's, on the same weights. Both sides have their vectors at hand."""

from collections.abc import Iterator

import torch
from captum.attr import FeatureAblation
from torch import Tensor, nn

from lib.run.finished import Run
from lib.selection import spread
from lib.types import Document

from .timing import Row, timed


def ablation(run: Run) -> Iterator[Row]:
    system = run.model("LOO")
    net, slots = system.model, len(system.model.network.weights)
    flat = net.network.weights.detach().transpose(0, 1).flatten(1)
    captum = FeatureAblation(
        lambda x: nn.functional.linear(x.flatten(1), flat, net.network.bias).softmax(-1)
    )

    @torch.no_grad()
    def theirs(documents: list[Document]) -> list[Tensor]:
        scores = []
        for vectors in net.encoder.vectors(documents):
            inputs = nn.functional.pad(vectors, (0, 0, 0, slots - len(vectors)))[None]
            found = captum.attribute(
                inputs,
                target=int(captum.forward_func(inputs).argmax()),
                feature_mask=torch.arange(slots).clamp(max=len(vectors))[None, :, None],
                perturbations_per_eval=len(vectors) + 1,
            )
            scores.append(found[0, : len(vectors), 0])
        return scores

    for size in 5, 200:
        documents = spread([d for d in run.documents("study") if len(d) <= slots], size)
        ours, explained = timed(system.explain, documents, repeats=3)
        slow, reference = timed(theirs, documents, repeats=3)
        gap = max(
            abs(a.scores - b.numpy()).max() for a, b in zip(explained, reference, strict=True)
        )
        work = f"leave-one-out, {len(documents)} reviews"
        yield Row(work, "Captum, batched", ours, slow, f"scores within {gap:.0e}")
