"""The one op behind every collective.

It is effectful, so a function runs it in the order of the program even where its result is unused.
It touches no variable, so the plan around it keeps them in its registers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.api import arrays
from plait._src.api.math import cast, equal
from plait._src.autodiff.forms import carries_gradient, dense, with_shape_of, zero_gradient
from plait._src.core import dtypes, errors
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import ZerosLike
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Sum
from plait._src.ops.shaping import shape_vector
from plait._src.parallel import exchanges, places, world
from plait._src.parallel.exchanges import ALL_TO_ALL, BROADCAST, GATHER, SCATTERED, SPLITS
from plait._src.parallel.messages import AVERAGE, SUM
from plait._src.shapes.requirements import ShapeError
from plait._src.shapes.sizes import symbol

JOIN = "join"
_PLACES = {"rank": places.rank, "local_rank": places.local_rank, "local_size": places.local_size}
_QUESTIONS = (JOIN, "size", "included", "rank_in_set", *_PLACES)
"""Operations that come alone, ignore their tensor, and give a number. Only `JOIN` meets anyone."""
_NOT_STARTED, _NO_SUCH_SET = -1, -3


def collective_facts(
    tensors: list[Fact], *, operations: Sequence[str], keys: Sequence[str], labels: Sequence[str]
) -> list[Fact]:
    if not 0 < len(tensors) == len(operations) == len(keys) == len(labels):
        raise ShapeError("needs tensors, and an operation, a key and a label for each")
    if len(operations) == 1 and operations[0] in _QUESTIONS:
        return [Fact(dtypes.int32, ())]
    if [x == ALL_TO_ALL for x in ("", *operations)] != [x == SPLITS for x in (*operations, "")]:
        raise ShapeError("needs splits after each tensor of an alltoall, and nowhere else")
    facts = []
    for tensor, operation in zip(tensors, operations, strict=True):
        if operation not in exchanges.OPERATIONS:
            raise ShapeError(f"has no operation {operation!r}")
        dtype, shape = tensor.dtype.base_dtype, tensor.shape
        if operation == SPLITS:
            dtype, shape = dtypes.int32, (symbol(),)
        elif operation in (GATHER, ALL_TO_ALL, *SCATTERED) and shape is not None:
            shape = (symbol(), *shape[1:])
        facts.append(Fact(dtype, shape))
    return facts


def _started() -> world.World:
    if world.current is None:
        raise errors.FailedPreconditionError(None, None, world.NOT_STARTED)
    return world.current


def _answer(question: str, number: int) -> int:
    if question == "included":
        if world.current is None:
            return _NOT_STARTED
        team = world.current.teams.get(number)
        return _NO_SUCH_SET if team is None else team.rank >= 0
    job = _started()
    if question == "size":
        return (job.teams.get(number) or job.own_team(number)).size
    if question == "rank_in_set":
        return job.own_team(number).rank
    return exchanges.join(job) if question == JOIN else _PLACES[question]()


@op(shape=collective_facts, effectful=True, internal=True)
def HorovodCollective(
    tensors: list[Array],
    *,
    operations: Sequence[str],
    keys: Sequence[str],
    labels: Sequence[str],
    root_rank: int = 0,
    prescale_factor: float = 1.0,
    postscale_factor: float = 1.0,
    process_set_id: int = 0,
) -> list[Array]:
    """Each tensor after its operation among the ranks of a process set."""
    if operations[0] in _QUESTIONS:
        return [np.array(_answer(operations[0], process_set_id), np.int32)]
    team, factors = _started().own_team(process_set_id), (prescale_factor, postscale_factor)
    return exchanges.exchange(team, tensors, operations, keys, labels, root_rank, factors)


def ask(question: str, process_set_id: int = 0) -> Tensor:
    """The answer of the rank that runs the graph, which need not be the one that built it."""
    return HorovodCollective(
        [0], operations=[question], keys=[""], labels=[""], process_set_id=process_set_id
    )[0]


@HorovodCollective.gradient
def collective_gradient(
    dy: list[Any],
    tensors: list[Tensor],
    *,
    result: list[Tensor],
    operations: Sequence[str],
    keys: Sequence[str],
    labels: Sequence[str],
    root_rank: int,
    prescale_factor: float,
    postscale_factor: float,
    process_set_id: int,
) -> tuple[list[Tensor | None]]:
    """As in Horovod, the gradient of a gather or a broadcast is a mean over the ranks."""

    def send(place: int, sent: dict[str, Tensor], **factors: float) -> list[Tensor]:
        return HorovodCollective(
            list(sent.values()),
            operations=list(sent),
            keys=[f"gradient of {keys[place]}"] * len(sent),
            labels=[f"the gradient of {labels[place]}"] * len(sent),
            process_set_id=process_set_id,
            **factors,
        )

    def gradient_at(place: int) -> Tensor:
        tensor, operation = tensors[place], operations[place]
        # A rank sends zeros where it has no gradient, since another may have one.
        given = zero_gradient(result[place]) if dy[place] is None else dense(dy[place])
        if operation in (AVERAGE, SUM):
            factors = {"prescale_factor": prescale_factor, "postscale_factor": postscale_factor}
            return send(place, {operation: given}, **factors)[0]
        if operation == BROADCAST:
            (mean,) = send(place, {AVERAGE: given})
            return SelectV2(equal(ask("rank"), root_rank), mean, ZerosLike(mean))
        if operation == GATHER:
            height = arrays.concat([shape_vector(tensor), [1]], 0)[:1]
            mean, heights = send(place, {AVERAGE: given, GATHER: height})
            rank = ask("rank_in_set", process_set_id)
            start = Sum(heights[:rank], 0)
            rows = arrays.reshape(mean[start : start + heights[rank]], shape_vector(tensor))
        elif operation == ALL_TO_ALL:
            rows, _ = send(place, {ALL_TO_ALL: given, SPLITS: result[place + 1]})
            # The splits may have left out the last rows.
            rows = arrays.concat([rows, ZerosLike(tensor[shape_vector(rows)[0] :])], 0)
        elif operation in SCATTERED:
            if SCATTERED[operation] == SUM:
                given = given * cast(ask("size", process_set_id), given.dtype)
            (rows,) = send(place, {GATHER: given * (prescale_factor * postscale_factor)})
        else:
            raise LookupError(f"The {operation} of {labels[place]} over the ranks has no gradient.")
        return with_shape_of(rows, tensor)

    carries = [carries_gradient(each) for each in result]
    return ([gradient_at(place) if each else None for place, each in enumerate(carries)],)
