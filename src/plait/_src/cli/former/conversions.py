"""`np.array` and `np.asarray`, which now refuse two things that they used to take."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RELY_ON_REFUSALS = ("numpy", "pandas", "plait", "scipy", "sklearn")


class Lenient:
    """A conversion that tries its former meaning when today's refuses.

    It is no function, since a built-in does not become a method when a class holds it.
    """

    def __init__(self, convert: Callable[..., Any], tell: Callable[[str], None]) -> None:
        functools.update_wrapper(self, convert)
        self._convert, self._tell = convert, tell

    def __reduce__(self) -> str:
        return self._convert.__name__

    def __call__(self, *args: Any, **options: Any) -> Any:
        try:
            return self._convert(*args, **options)
        except ValueError as error:
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.partition(".")[0] in _RELY_ON_REFUSALS:
                raise
            dtype = args[1] if len(args) > 1 else options.get("dtype")
            if "avoid copy" in str(error) and "copy" in options and self.__reduce__() == "array":
                use, options = "with copy=False", {**options, "copy": None}
            elif "inhomogeneous" in str(error) and dtype is None:
                use, args, options = "of a ragged list", args[:1], {**options, "dtype": object}
            else:
                raise
        self._tell(f"numpy.{self._convert.__name__} {use}")
        return self(*args, **options)
