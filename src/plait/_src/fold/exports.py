"""Lazy re-exports for `plait.fold`, which explains its missing names in Fold's terms."""

from __future__ import annotations

from typing import Any

from plait._src.api import exports

PLAN_NAMES = (
    "EvalPlan",
    "InferPlan",
    "Plan",
    "TrainPlan",
    "build_learning_rate_decay_from_params",
    "build_optimizer_from_params",
    "define_plan_flags",
    "plan",
    "plan_default_params",
)
"""Fold's training loops and what they are configured with, which plait lacks."""


def export(namespace: dict[str, Any]) -> None:
    """`api.exports.export` for a module of Fold's."""
    module_name = namespace["__name__"]
    exports.export(namespace)
    get_listed = namespace["__getattr__"]

    def get(name: str) -> object:
        if name != "__all__" and name not in exports.sources_of(module_name):
            raise AttributeError(explain_missing(module_name, name))
        return get_listed(name)

    namespace["__getattr__"] = get


def explain_missing(module_name: str, name: str) -> str:
    message = f"module {module_name!r} has no attribute {name!r}"
    if name.startswith("_"):
        return message
    if name in PLAN_NAMES:
        return (
            f"{message}. This is plait: Fold's plans, and their optimizer and decay builders, "
            "are not supported yet."
        )
    return f"{message}. This is plait: if Fold has that name, plait does not have it yet."
