"""`tf.init_scope` as programs use it, where a new variable makes a function trace again."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from plait._src.frontend import lifting, scopes
from plait._src.frontend.variable_creators import variable_creator_scope


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """Step outside every function, branch, loop, control dependency and tape."""
    traces = lifting.enclosing_traces()

    def create(next_creator: Callable[..., Any], **options: Any) -> Any:
        # Keras relies on this: its first trace holds a constant where the loss scale will be.
        traces[0].created_variables = True
        return next_creator(**options)

    noting = variable_creator_scope(create) if traces else contextlib.nullcontext()
    with scopes.init_scope(), noting:
        yield
