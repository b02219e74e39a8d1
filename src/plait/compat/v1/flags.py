"""Version 1's `tf.flags`: command-line flags."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.v1.flags import (
        DEFINE as DEFINE,
        FLAGS as FLAGS,
        ArgumentParser as ArgumentParser,
        ArgumentSerializer as ArgumentSerializer,
        BooleanFlag as BooleanFlag,
        DEFINE_alias as DEFINE_alias,
        DEFINE_boolean as DEFINE_bool,
        DEFINE_boolean as DEFINE_boolean,
        DEFINE_enum as DEFINE_enum,
        DEFINE_enum_class as DEFINE_enum_class,
        DEFINE_flag as DEFINE_flag,
        DEFINE_float as DEFINE_float,
        DEFINE_integer as DEFINE_integer,
        DEFINE_list as DEFINE_list,
        DEFINE_multi as DEFINE_multi,
        DEFINE_multi_enum as DEFINE_multi_enum,
        DEFINE_multi_float as DEFINE_multi_float,
        DEFINE_multi_integer as DEFINE_multi_integer,
        DEFINE_multi_string as DEFINE_multi_string,
        DEFINE_spaceseplist as DEFINE_spaceseplist,
        DEFINE_string as DEFINE_string,
        DuplicateFlagError as DuplicateFlagError,
        Error as Error,
        Flag as Flag,
        FlagValues as FlagValues,
        IllegalFlagValueError as IllegalFlagValueError,
        UnrecognizedFlagError as UnrecognizedFlagError,
        ValidationError as ValidationError,
        adopt_module_key_flags as adopt_module_key_flags,
        declare_key_flag as declare_key_flag,
        mark_bool_flags_as_mutual_exclusive as mark_bool_flags_as_mutual_exclusive,
        mark_flag_as_required as mark_flag_as_required,
        mark_flags_as_mutual_exclusive as mark_flags_as_mutual_exclusive,
        mark_flags_as_required as mark_flags_as_required,
        multi_flags_validator as multi_flags_validator,
        register_multi_flags_validator as register_multi_flags_validator,
        register_validator as register_validator,
        text_wrap as text_wrap,
        validator as validator,
    )

export(globals())
