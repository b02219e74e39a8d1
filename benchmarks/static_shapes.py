"""Count the tensors whose shapes plait leaves unknown in each model, beside TensorFlow's counts.

The outputs of an op that plait lacks count as being of unknown rank. Exits with 1 if, in some
model, plait leaves more ranks unknown than TensorFlow, or more tensors unknown in any way.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from time_model import read_graph_def

import plait as tf
from plait._src.formats.schema import message_class
from plait._src.frontend.importer import graph_from
from plait._src.frontend.stand_ins import is_stand_in, op_name

FIELDS = ("tensors", "unknown_rank", "unknown_dims")


def read_graph(path: Path):
    if path.suffix == ".meta":
        return graph_from(message_class("MetaGraphDef").FromString(path.read_bytes()).graph_def)
    return graph_from(read_graph_def(tf, path))


def count(graph) -> tuple[Counter, Counter]:
    """The counts of `FIELDS`, and the number of unknown ranks for each op."""
    counts, by_op = Counter(), Counter()
    for node in graph.get_operations():
        for tensor in node.outputs:
            counts["tensors"] += 1
            if is_stand_in(node) or tensor.shape.rank is None:
                counts["unknown_rank"] += 1
                by_op[op_name(node)] += 1
            elif not tensor.shape.is_fully_defined():
                counts["unknown_dims"] += 1
    return counts, by_op


def is_worse(ours: Counter, theirs: Counter) -> bool:
    ranks, sizes = (ours[field] - theirs[field] for field in FIELDS[1:])
    return ranks > 0 or ranks + sizes > 0


def row(name: str, ours: Counter, theirs: Counter) -> str:
    cells = "".join(f"{f'{ours[field]} / {theirs[field]}':>16}" for field in FIELDS)
    return f"{name:22}{cells}{'  worse' * is_worse(ours, theirs)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, metavar="MODELS_DIR")
    parser.add_argument("--ops", action="store_true", help="list the ops with unknown ranks")
    args = parser.parse_args()
    print(f"{'plait / TensorFlow':22}" + "".join(f"{field:>16}" for field in FIELDS))
    our_total, their_total, failed = Counter(), Counter(), False
    for file in sorted(args.models.glob("*/case.json")):
        case = json.loads(file.read_text(encoding="utf-8"))
        if "tf_static" not in case:
            continue
        (ours, by_op), theirs = count(read_graph(file.parent / case["model"])), case["tf_static"]
        print(row(file.parent.name, ours, Counter(theirs)))
        if args.ops and by_op:
            print("    " + ", ".join(f"{op} {number}" for op, number in by_op.most_common()))
        our_total.update(ours)
        their_total.update(theirs)
        failed |= is_worse(ours, Counter(theirs))
    print(row("total", our_total, their_total))
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
