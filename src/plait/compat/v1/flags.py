"""Version 1's `tf.flags`: command-line flags."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.flag_values import (
        DuplicateFlagError as DuplicateFlagError,
        Error as Error,
        FlagValues as FlagValues,
        IllegalFlagValueError as IllegalFlagValueError,
        UnrecognizedFlagError as UnrecognizedFlagError,
        ValidationError as ValidationError,
    )
    from plait._src.api.v1.flags import (
        FLAGS as FLAGS,
        DEFINE_boolean as DEFINE_bool,
        DEFINE_boolean as DEFINE_boolean,
        DEFINE_enum as DEFINE_enum,
        DEFINE_float as DEFINE_float,
        DEFINE_integer as DEFINE_integer,
        DEFINE_list as DEFINE_list,
        DEFINE_multi_float as DEFINE_multi_float,
        DEFINE_multi_integer as DEFINE_multi_integer,
        DEFINE_multi_string as DEFINE_multi_string,
        DEFINE_string as DEFINE_string,
        mark_flag_as_required as mark_flag_as_required,
        mark_flags_as_required as mark_flags_as_required,
        register_validator as register_validator,
    )

export(globals())
