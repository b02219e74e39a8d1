"""Version 1's `tf.logging`."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.logs import (
        DEBUG as DEBUG,
        ERROR as ERROR,
        FATAL as FATAL,
        INFO as INFO,
        WARN as WARN,
        TaskLevelStatusMessage as TaskLevelStatusMessage,
        debug as debug,
        error as error,
        fatal as fatal,
        flush as flush,
        get_verbosity as get_verbosity,
        info as info,
        log as log,
        log as vlog,
        log_every_n as log_every_n,
        log_first_n as log_first_n,
        log_if as log_if,
        set_verbosity as set_verbosity,
        warning as warn,
        warning as warning,
    )

export(globals())
