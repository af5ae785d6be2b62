"""Decide what each participant sees."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import chain, product

from ..errors import InputError
from ..metrics.agreement import jaccard
from ..selection import best
from ..types import Document, Explanation
from .key import HUMAN, Item, Key
from .wording import Wording

Explained = Mapping[str, Sequence[Explanation]]  # by system
LONGEST = 60  # sentences in a passage; more is too much to ask of a participant


@dataclass(frozen=True)
class Plan:
    participants: int = 30
    blind: int = 2  # questions for each system and outcome (right or wrong prediction)
    quality: int = 2  # questions for each system
    annotate: int = 0  # documents to re-annotate
    pool: int = 15  # documents that each system, outcome and class draws on
    seed: int = 0


@dataclass(frozen=True)
class Materials:
    classes: list[str]
    test: Explained  # these documents have human rationales, so all conditions can share them
    working: Explained  # of the study split, as are the deteriorated models' explanations
    deteriorated: Explained


def design(materials: Materials, plan: Plan, wording: Wording) -> Key:
    """The same materials, plan and wording always give the same key."""
    chance = random.Random(plan.seed)
    everything = [
        e for part in (materials.test, materials.working) for own in part.values() for e in own
    ]
    ids = sorted({each.document.id for each in everything})
    rank = dict(zip(chance.sample(ids, len(ids)), range(len(ids)), strict=True))

    def pools(items: Iterable[Item]) -> dict[tuple[str | None, bool, str], list[Item]]:
        """Every pool takes its documents in one random order, so conditions share most of them."""
        found: dict[tuple[str | None, bool, str], list[Item]] = {}
        for item in sorted(items, key=lambda item: rank[item.document]):
            if all(0 < len(passage) <= LONGEST for passage in item.passages):
                right = item.prediction in (None, item.label)
                found.setdefault((item.system, right, item.label), []).append(item)
        return {cell: _fair_pool(own, plan.pool) for cell, own in found.items()}

    sanity = _sanity_items(materials.test)
    tasks = [
        (pools(_blind_items(materials.test)), plan.blind),
        (pools(_quality_items(materials)), plan.quality),
        (pools(_annotation_items(materials.test)), plan.annotate),
    ]
    if not tasks[0][0]:
        raise InputError("No system selected anything that a participant could be shown.")
    used: Counter[tuple[str, str | None, str]] = Counter()
    sides: dict[str | None, list[int]] = {}
    forms = []
    for participant in range(plan.participants):
        form, seen = [*sanity], {item.document for item in sanity}
        for cells, count in tasks:
            chosen = []
            # Wrong predictions are scarce, so their cells choose first.
            conditions = sorted({(right, str(system)) for system, right, _ in cells})
            for (place, (right, system)), turn in product(enumerate(conditions), range(count)):
                first = participant * count + turn + place  # classes rotate, as in a Latin square
                for shift in range(len(materials.classes)):
                    label = materials.classes[(first + shift) % len(materials.classes)]
                    if fresh := [
                        i for i in cells.get((system, right, label), []) if i.document not in seen
                    ]:
                        item = min(
                            fresh,
                            key=lambda i: (used[i.task, i.system, i.document], chance.random()),
                        )
                        used[item.task, item.system, item.document] += 1
                        seen.add(item.document)
                        chosen.append(item)
                        break
            chance.shuffle(chosen)
            form += [_sided(item, sides, chance) for item in chosen]
        forms.append(form)
    batch = _name(repr((forms, wording, materials.classes)))
    named = {_name(f"{batch} {number}"): form for number, form in enumerate(forms)}
    return Key(batch=batch, classes=materials.classes, forms=named, **vars(wording))


def _name(content: str) -> str:
    return sha256(content.encode(errors="replace")).hexdigest()[:10]


def _fair_pool(items: list[Item], size: int) -> list[Item]:
    """The first items. Of pairs, as many in which the working passage is longer as shorter."""

    def surplus(item: Item) -> int:
        return len("".join(item.passages[0])) - len("".join(item.passages[1]))

    if items[0].task != "quality":
        return items[:size]
    longer, shorter = ([i for i in items if (surplus(i) > 0) == side] for side in (True, False))
    balanced = list(chain.from_iterable(zip(longer, shorter, strict=False)))[: size + size % 2]
    return balanced or sorted(items, key=lambda item: abs(surplus(item)))[:4]  # the most alike


def _sided(item: Item, sides: dict[str | None, list[int]], chance: random.Random) -> Item:
    """Sides are drawn from shuffled decks: each system's working model is left half of the time."""
    if item.task != "quality":
        return item
    sides[item.system] = sides.get(item.system) or chance.sample([0, 1] * 3, 6)
    flipped = item.model_copy(update={"passages": item.passages[::-1], "working": 1})
    return flipped if sides[item.system].pop() else item


def _passage(document: Document, units: Iterable[int]) -> list[str]:
    texts = document.unit_texts
    return [texts[unit] for unit in sorted(units)]


def _by_document(explained: Explained) -> list[tuple[Document, Sequence[Explanation]]]:
    return [(own[0].document, own) for own in zip(*explained.values(), strict=True)]


def _blind_items(explained: Explained) -> Iterable[Item]:
    for document, explanations in _by_document(explained):
        marked = tuple(document.rationale or ())
        human = replace(
            explanations[0], system=HUMAN, prediction=str(document.label), selected=marked
        )
        for each in *explanations, human:
            yield Item(
                task="blind",
                document=document.id,
                label=str(document.label),
                system=each.system,
                prediction=each.prediction,
                passages=[_passage(document, each.selected)],
            )


def _quality_items(materials: Materials) -> Iterable[Item]:
    """Documents that the working model gets right and the deteriorated one wrong.

    A deteriorated model may always give one class. That class is then asked about all the same.
    It shows its best-scored sentences, as many as the working one, so their number tells nothing.
    """
    for (system, broken), label in product(materials.deteriorated.items(), materials.classes):
        right: list[Item] = []
        wrong: list[Item] = []
        for good, bad in zip(materials.working[system], broken, strict=True):
            as_many = best(bad.scores, len(good.selected)).nonzero()[0]
            passages = [_passage(good.document, units) for units in (good.selected, as_many)]
            if good.prediction == good.document.label == label and passages[0] != passages[1]:
                item = Item(
                    task="quality",
                    document=good.document.id,
                    label=label,
                    system=system,
                    passages=passages,
                    working=0,
                )
                (right if bad.prediction == label else wrong).append(item)
        yield from wrong if len(wrong) >= 20 else wrong + right


def _annotation_items(explained: Explained) -> Iterable[Item]:
    for document, explanations in _by_document(explained):
        yield Item(
            task="annotate",
            document=document.id,
            label=str(document.label),
            system=HUMAN,
            passages=[document.unit_texts],
            reference=None if document.rationale is None else sorted(document.rationale),
            selections={each.system: list(each.selected) for each in explanations},
            predictions={each.system: each.prediction for each in explanations},
        )


def _sanity_items(explained: Explained) -> list[Item]:
    """A short document whose rationale is the least in doubt, if there is one.

    Its reference is the human rationale or, failing that, what most systems select. Annotators
    miss some evidence, so what two systems select is tolerated. More sentences than the reference
    holds are neither, so that marking everything fails.
    """
    candidates = []
    for document, explanations in _by_document(explained):
        right = [each for each in explanations if each.prediction == document.label]
        votes = Counter(unit for each in right for unit in each.selected)
        majority = {unit for unit, count in votes.items() if 2 * count > len(explanations)}
        reference = document.rationale or majority
        tolerated = {unit for unit, count in votes.items() if count >= 2} - reference
        strays = len(document) - len(reference) - len(tolerated)
        if 2 <= len(reference) < strays and len(document) <= 20:
            item = Item(
                task="sanity",
                document=document.id,
                label=str(document.label),
                passages=[document.unit_texts],
                reference=sorted(reference),
                tolerated=sorted(tolerated),
            )
            clarity = len(right), min(len(reference), 4), jaccard(reference, majority)
            candidates.append(((bool(document.rationale), clarity, document.id), item))
    return [item for _, item in sorted(candidates, key=lambda pair: pair[0])[-1:]]
