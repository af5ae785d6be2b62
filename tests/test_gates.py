from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lib.lessons.generator_encoder import (
    RCNN,
    Bidirectional,
    Constraint,
    HardKuma,
    Penalty,
    expected_rates,
    reinforce,
)
from lib.selection import Bin, Contiguous, TopK

scores = st.lists(st.integers(-50, 50), min_size=1, max_size=30).map(lambda s: np.array(s, float))
percentages = st.integers(1, 100)


@pytest.mark.parametrize("samples", [1, 4])
def test_reinforce_matches_the_exact_gradient(samples):
    torch.manual_seed(0)
    logits = torch.tensor([0.5, -1.0, 0.2], requires_grad=True)
    gates = torch.distributions.Bernoulli(logits=logits)

    def cost(z):
        return (z @ torch.tensor([1.0, -2.0, 0.5]) - 1) ** 2 / 4 + Penalty(0.1, 0.2)(
            z, torch.ones_like(z)
        )

    every = torch.tensor(list(product([0.0, 1.0], repeat=3)))
    (exact,) = torch.autograd.grad(gates.log_prob(every).sum(dim=1).exp() @ cost(every), logits)
    drawn = gates.sample([200_000])
    loss = reinforce(
        cost(drawn).view(samples, -1), gates.log_prob(drawn).sum(dim=1).view(samples, -1)
    )
    assert torch.autograd.grad(loss, logits)[0] == pytest.approx(exact, abs=0.006)


@given(a=st.floats(0.1, 5), b=st.floats(0.1, 5))
def test_hard_kumas_closed_forms_match_sampling(a, b):
    torch.manual_seed(0)
    gates = HardKuma(torch.full([10_000, 4], a), torch.full([10_000, 4], b))
    drawn = gates.sample().numpy()
    assert gates.p_zero()[0, 0].item() == pytest.approx((drawn == 0).mean(), abs=0.01)
    assert gates.p_one()[0, 0].item() == pytest.approx((drawn == 1).mean(), abs=0.01)
    selected, transitions = expected_rates(gates, torch.ones(10_000, 4))
    assert selected.item() == pytest.approx((drawn > 0).mean(), abs=0.01)
    assert transitions.item() == pytest.approx(np.diff(drawn > 0).sum() / 40_000, abs=0.01)


def test_a_multiplier_follows_the_moving_excess():
    constraint = Constraint(0.3, step=1, decay=0.5, multiplier=1)
    constraint(torch.tensor(0.7))
    assert constraint.multiplier == pytest.approx(np.exp(0.2))


@given(scores, percentages)
def test_the_contiguous_selector_matches_brute_force(values, percentage):
    width = -(-percentage * len(values) // 100)
    start = max(range(len(values) - width + 1), key=lambda i: sum(values[i : i + width]))
    assert np.flatnonzero(Contiguous(percentage / 100)(values)).tolist() == [
        *range(start, start + width)
    ]


@given(scores, percentages)
def test_top_k_takes_the_best(values, percentage):
    count = -(-percentage * len(values) // 100)
    assert sorted(values[TopK(percentage / 100)(values)]) == sorted(values)[-count:]


@given(scores, percentages)
def test_a_bin_holds_the_best_unit_and_grows_with_its_size(values, percentage):
    narrow, wide = Bin(percentage / 200)(values), Bin(percentage / 100)(values)
    assert narrow[values.argmax()] and (wide >= narrow).all() and Bin(1)(values).all()


def test_rcnn_follows_its_equations():
    cell = RCNN(1, 1)
    with torch.no_grad():
        cell.from_input.weight.copy_(torch.tensor([[0.0], [1.0], [2.0]]))  # the decay is then 1/2
        cell.from_state.weight.zero_(), cell.from_state.bias.zero_()
        states, _ = cell(torch.tensor([[[1.0], [0.5]]]))
    assert states.flatten() == pytest.approx(np.tanh([1.0, 0.5 * 1 + 0.5 * (0.5 + 1)]))


@pytest.mark.parametrize("cell", ["lstm", "rcnn"])
def test_padding_does_not_reach_the_recurrent_states(cell):
    layer, inputs = Bidirectional(cell, 4), torch.randn(1, 5, 4)
    padded = layer(inputs, torch.arange(5)[None] < 3)[:, :3]
    assert torch.allclose(padded, layer(inputs[:, :3], torch.ones(1, 3, dtype=bool)), atol=1e-6)
