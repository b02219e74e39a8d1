"""The methods of `Dataset` that draw at random, and that choose among several datasets."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.api import sampling
from plait._src.api.data import shuffling, structure
from plait._src.api.data.stages import Function, Name, built, int64, unboxing
from plait._src.api.data.structure import DatasetSpec
from plait._src.api.indexing import gather
from plait._src.api.math import cast, equal
from plait._src.api.random import uniform
from plait._src.api.reductions import reduce_max, reduce_min, reduce_sum
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.arithmetic import Minimum
from plait._src.ops.creation import Range
from plait._src.ops.datasets import INFINITE, UNKNOWN, Items, Source
from plait._src.ops.shaping import Size
from plait._src.ops.transcendental import Log

_INDEX = TensorSpec((), dtypes.int64)
_ESTIMATED_AT_ONCE = 32
_PRIOR_COUNT = 10
"""How often each class counts as seen already, when their shares are estimated."""


def random(
    seed: Any = None, rerandomize_each_iteration: bool | None = None, name: Name = None
) -> Any:
    """Random 32-bit numbers as int64, without end."""
    stage = functools.partial(
        shuffling.random_numbers,
        graph_seed=getattr(current_graph(), "seed", None),
        is_fresh=bool(rerandomize_each_iteration),
    )
    return built(_INDEX, stage, *([] if seed is None else [int64(seed)]))


def _chosen(choices: Source, *handles: Array, stops: bool) -> Source:
    sources: list[Source] = [handle.item() for handle in handles]

    def items() -> Items:
        active = dict(enumerate(source.items() for source in sources))
        for choice in choices.items():
            if isinstance(choice, OpError):
                yield choice
            elif not 0 <= (index := int(choice[0])) < len(sources):
                yield errors.invalid_argument(f"There is no dataset {index} among {len(sources)}.")
            elif index in active:
                if (item := next(active[index], None)) is not None:
                    yield item
                    continue
                del active[index]
                if stops or not active:
                    return

    return Source(items, INFINITE if any(x.count == INFINITE for x in sources) else UNKNOWN)


def _require_some(datasets: Sequence[Any]) -> None:
    if not datasets:
        raise ValueError("`datasets` must not be empty.")


def choose_from_datasets(
    datasets: Sequence[Any], choice_dataset: Any, stop_on_empty_dataset: bool = True
) -> Any:
    """For each number in `choice_dataset`, the next element of the dataset at that position."""
    _require_some(datasets)
    if not DatasetSpec(_INDEX).is_compatible_with(choice_dataset):
        raise TypeError(f"`choice_dataset` must hold scalars of int64, unlike {choice_dataset!r}.")
    cover = functools.partial(structure.covering, subject="The datasets")
    spec = functools.reduce(cover, [dataset.element_spec for dataset in datasets])
    stage = unboxing(functools.partial(_chosen, stops=bool(stop_on_empty_dataset)))
    parts = [choice_dataset, *datasets]
    return built(spec, stage, *structure.components(parts), after=parts)


def _choice(logits: Tensor, seed: Tensor) -> Tensor:
    return sampling.stateless_categorical(logits[None], 1, seed)[0, 0]


def sample_from_datasets(
    datasets: Sequence[Any],
    weights: Any = None,
    seed: Any = None,
    stop_on_empty_dataset: bool = False,
    rerandomize_each_iteration: bool | None = None,
) -> Any:
    """Elements from datasets picked at random, by `weights` or by a dataset of weights."""
    _require_some(datasets)
    seeds = random(seed, rerandomize_each_iteration).batch(2)
    if isinstance(weights, DatasetSpec.value_type):
        logits = weights.map(lambda *shares: Log(shares if len(shares) > 1 else shares[0]))
        choices = seeds.zip(logits, seeds).map(_choice)
        return choose_from_datasets(datasets, choices, stop_on_empty_dataset)
    if weights is None:
        logits = convert_to_tensor([1.0] * len(datasets))
    else:
        shares = convert_to_tensor(weights)
        if not shares.shape.is_compatible_with([len(datasets)]):
            raise ValueError(
                f"Expected {len(datasets)} weights, but their shape is {shares.shape}."
            )
        if shares.dtype not in (dtypes.float32, dtypes.float64):
            raise TypeError(f"`weights` must be float32 or float64, not {shares.dtype.name}.")
        if not is_tensor_like(weights) and fact_of(shares).constant is not None:
            # A dataset that is never picked never ends, and so neither would the search for more.
            kept = [index for index, weight in enumerate(weights) if weight > 0] or [0]
            datasets, shares = [datasets[index] for index in kept], gather(shares, kept)
        logits = Log(shares)
    if len(datasets) == 1:
        return datasets[0]
    choices = seeds.map(lambda pair: _choice(logits, pair))
    return choose_from_datasets(datasets, choices, stop_on_empty_dataset)


def _estimated_shares(classes: Any, target: Tensor) -> Any:
    """For each element, the share of each class among the elements up to the end of its batch."""
    numbers = Range(0, Size(target), 1)

    def count(seen: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        seen = seen + reduce_sum(
            cast(equal(numbers, cast(batch, dtypes.int32)[:, None]), seen.dtype), 0
        )
        return seen, cast(seen / reduce_sum(seen), dtypes.float32)

    shares = classes.batch(_ESTIMATED_AT_ONCE).scan(
        int64(_PRIOR_COUNT) + cast(numbers * 0, dtypes.int64), count
    )
    return shares.flat_map(lambda found: classes.from_tensors(found).repeat(_ESTIMATED_AT_ONCE))


def rejection_resample(
    self: Any,
    class_func: Function,
    target_dist: Any,
    initial_dist: Any = None,
    seed: Any = None,
    name: Name = None,
) -> Any:
    """Pairs of a class and an element, sampled so that the classes follow `target_dist`."""
    target = cast(target_dist, dtypes.float32)
    labelled = self.map(lambda *x: (class_func(*x), x if len(x) > 1 else x[0]))
    if initial_dist is None:
        shares = _estimated_shares(labelled.map(lambda number, _: number), target)
    else:
        initial = cast(initial_dist, dtypes.float32)
        known = fact_of(initial).constant
        if known is not None and np.array_equal(known, fact_of(target).constant):  # type: ignore[arg-type]
            return labelled
        shares = self.from_tensors(initial).repeat()
    ratios = shares.map(lambda found: target / (found + np.finfo(np.float32).tiny))

    # The target is the data as they are, weighted by the least ratio, plus a remainder. Only the
    # remainder has to be made by dropping elements.
    def is_kept(pair: Any, ratio: Tensor) -> Tensor:
        least = reduce_min(ratio)
        chance = (gather(ratio, pair[0]) - least) / (reduce_max(ratio) - least)
        return uniform([], seed=seed) < chance

    def weights(ratio: Tensor) -> Tensor:
        least = Minimum(reduce_min(ratio), 1)
        return convert_to_tensor([least, 1 - least])

    remainder = self.zip(labelled, ratios).filter(is_kept).map(lambda pair, _: pair)
    return sample_from_datasets([labelled, remainder], ratios.map(weights), seed, True)
