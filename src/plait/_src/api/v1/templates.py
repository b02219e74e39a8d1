"""`make_template`: a function that makes its variables once, and shares them afterwards."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from plait._src.api.refusals import refuse
from plait._src.api.v1.variable_scopes import VariableScope, variable_scope
from plait._src.api.v1.variable_stores import EagerVariableStore
from plait._src.core.graph import get_default_graph
from plait._src.frontend import scopes
from plait._src.frontend.graph_keys import GraphKeys


class Template:
    """A function with a variable scope of its own."""

    def __init__(
        self,
        name: str,
        func: Callable[..., Any],
        create_scope_now: bool = False,
        unique_name: str | None = None,
        custom_getter: Any = None,
    ) -> None:
        if name is None:
            raise ValueError("A template needs a name.")
        self.name, self.func = name, func
        self.variable_scope: VariableScope | None = None
        self._store = EagerVariableStore() if scopes.outermost_graph() is None else None
        if self._store is not None and unique_name is not None:
            raise ValueError("`unique_name_` cannot be used in eager code.")
        self._first_scope = functools.partial(
            variable_scope, unique_name, name, custom_getter=custom_getter
        )
        self._has_variables = False
        if create_scope_now:
            with self._first_scope(auxiliary_name_scope=False) as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.variable_scope is None:
            scope = self._first_scope()
        else:
            scope = variable_scope(self.variable_scope, reuse=self._has_variables)
        trained = get_default_graph().get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        count = len(trained)
        store = contextlib.nullcontext() if self._store is None else self._store.as_default()
        with scope as entered, store:
            self.variable_scope = self.variable_scope or entered
            result = self.func(*args, **kwargs)
        if self._has_variables and len(trained) > count:
            raise refuse(
                f"The template {self.name} made {trained[count:]} after its first call. "
                "Use tf.get_variable, not tf.Variable."
            )
        self._has_variables = True
        return result

    @property
    def var_scope(self) -> VariableScope | None:
        return self.variable_scope

    @property
    def variable_scope_name(self) -> str | None:
        scope = self.variable_scope
        return None if scope is None else scope.name and scope.name.rstrip("/") + "/"

    def _collected(self, key: str) -> list[Any]:
        if not self._has_variables:
            return []
        return get_default_graph().get_collection(key, self.variable_scope_name)

    @property
    def global_variables(self) -> list[Any]:
        if self._store is not None:
            return self._store.variables()
        return self._collected(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Any]:
        return self._collected(GraphKeys.LOCAL_VARIABLES)

    @property
    def variables(self) -> list[Any]:
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables if variable.trainable]

    @property
    def non_trainable_variables(self) -> list[Any]:
        return [variable for variable in self.global_variables if not variable.trainable]

    weights, trainable_weights = variables, trainable_variables
    non_trainable_weights = non_trainable_variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    """`func_`, with `kwargs`, as a function whose calls share what `get_variable` gives them."""
    function = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, function, create_scope_now_, unique_name_, custom_getter_)
