"""`tf.logging` and `tf.get_logger`: Python's logger named "tensorflow"."""

from __future__ import annotations

import collections
import functools
import logging
import sys
from typing import Any

DEBUG, INFO, WARN = logging.DEBUG, logging.INFO, logging.WARNING
ERROR, FATAL = logging.ERROR, logging.FATAL

_calls: collections.Counter[tuple[str, int]] = collections.Counter()


@functools.cache
def get_logger() -> logging.Logger:
    """The logger. It writes to standard error, unless the program has set up logging itself."""
    logger = logging.getLogger("tensorflow")
    if not logging.getLogger().handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
    return logger


def _caller() -> tuple[int, tuple[str, int]]:
    """How many frames up the program's own call is, and its file and line."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("plait._src."):
        frame, depth = frame.f_back, depth + 1
    return depth, (frame.f_code.co_filename, frame.f_lineno)


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at `level`."""
    kwargs["stacklevel"] = kwargs.get("stacklevel", 1) + _caller()[0] - 1
    get_logger().log(level, msg, *args, **kwargs)


def debug(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at the level `DEBUG`."""
    log(DEBUG, msg, *args, **kwargs)


def info(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at the level `INFO`."""
    log(INFO, msg, *args, **kwargs)


def warning(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at the level `WARN`."""
    log(WARN, msg, *args, **kwargs)


def error(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at the level `ERROR`."""
    log(ERROR, msg, *args, **kwargs)


def TaskLevelStatusMessage(msg: Any) -> None:
    """Log `msg` at the level `ERROR`."""
    log(ERROR, msg)


def fatal(msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log at the highest level. As in TensorFlow, the program goes on."""
    log(FATAL, msg, *args, **kwargs)


def log_if(level: int, msg: Any, condition: Any, *args: Any) -> None:
    """Log `msg % args` at `level` if `condition` holds."""
    if condition:
        log(level, msg, *args)


def _earlier_calls() -> int:
    place = _caller()[1]
    _calls[place] += 1
    return _calls[place] - 1


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Log on the first call from a line, and on every `n`th after it."""
    log_if(level, msg, _earlier_calls() % n == 0, *args)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Log on the first `n` calls from a line."""
    log_if(level, msg, _earlier_calls() < n, *args)


def flush() -> None:
    """Write out the messages that are waiting."""
    for handler in get_logger().handlers:
        handler.flush()


def get_verbosity() -> int:
    """The lowest level that is logged."""
    return get_logger().getEffectiveLevel()


def set_verbosity(v: int | str) -> None:
    """Set the lowest level that is logged."""
    get_logger().setLevel(v)
