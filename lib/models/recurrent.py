"""Recurrent layers over batches that are padded on the right."""

from typing import Literal

import torch
from torch import Tensor, nn

Cell = Literal["lstm", "rcnn"]


class RCNN(nn.Module):
    """Lei et al.'s recurrent convolution of width 2: a gated sum of unigrams and bigrams."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(inputs, 3 * hidden, bias=False)  # W, W1 and W2
        self.from_state = nn.Linear(hidden, hidden)  # U and the gate's bias
        self.bias = nn.Parameter(torch.zeros(hidden))

    def forward(self, inputs: Tensor) -> tuple[Tensor, None]:
        state = unigrams = bigrams = inputs.new_zeros(len(inputs), len(self.bias))
        states = []
        for step in self.from_input(inputs).unbind(dim=1):
            gate, first, second = step.chunk(3, dim=-1)
            decay = torch.sigmoid(gate + self.from_state(state))
            bigrams = torch.lerp(unigrams + second, bigrams, decay)
            unigrams = torch.lerp(first, unigrams, decay)
            state = torch.tanh(bigrams + self.bias)
            states.append(state)
        return torch.stack(states, dim=1), None  # the same shape of result as nn.LSTM


class Bidirectional(nn.Module):
    """Each position's input, followed by the states of a forward and a backward pass."""

    def __init__(self, cell: Cell, width: int) -> None:
        super().__init__()
        self.onward, self.backward = (
            RCNN(width, width // 2)
            if cell == "rcnn"
            else nn.LSTM(width, width // 2, batch_first=True)
            for _ in range(2)
        )

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        rows = torch.arange(len(inputs))[:, None]
        # Reverses each row's real part and leaves the padding behind it, where no state sees it.
        mirror = (real.sum(dim=1, keepdim=True) - 1 - torch.arange(real.shape[1])) % real.shape[1]
        backward = self.backward(inputs[rows, mirror])[0][rows, mirror]
        return torch.cat([inputs, self.onward(inputs)[0], backward], dim=-1)
