"""Version 1's `tf.debugging`: checks made as a program runs."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.config import (
        get_log_device_placement as get_log_device_placement,
        set_log_device_placement as set_log_device_placement,
    )
    from plait._src.api.counting import (
        is_non_decreasing as is_non_decreasing,
        is_strictly_increasing as is_strictly_increasing,
    )
    from plait._src.api.debugging import (
        Assert as Assert,
        assert_integer as assert_integer,
        assert_type as assert_type,
        check_numerics as check_numerics,
    )
    from plait._src.api.math import is_finite as is_finite, is_inf as is_inf, is_nan as is_nan
    from plait._src.api.shape_assertions import (
        assert_proper_iterable as assert_proper_iterable,
        assert_same_float_dtype as assert_same_float_dtype,
        assert_shapes as assert_shapes,
        is_numeric_tensor as is_numeric_tensor,
    )
    from plait._src.api.v1.counting import assert_rank_in as assert_rank_in
    from plait._src.api.v1.debugging import (
        assert_equal as assert_equal,
        assert_greater as assert_greater,
        assert_greater_equal as assert_greater_equal,
        assert_less as assert_less,
        assert_less_equal as assert_less_equal,
        assert_near as assert_near,
        assert_negative as assert_negative,
        assert_non_negative as assert_non_negative,
        assert_non_positive as assert_non_positive,
        assert_none_equal as assert_none_equal,
        assert_positive as assert_positive,
        assert_rank as assert_rank,
        assert_rank_at_least as assert_rank_at_least,
        assert_scalar as assert_scalar,
    )
    from plait._src.api.v1.former_names import verify_tensor_all_finite as assert_all_finite
    from plait._src.core.numerics import (
        disable_check_numerics as disable_check_numerics,
        enable_check_numerics as enable_check_numerics,
    )
    from plait._src.core.tracebacks import (
        disable_traceback_filtering as disable_traceback_filtering,
        enable_traceback_filtering as enable_traceback_filtering,
        is_traceback_filtering_enabled as is_traceback_filtering_enabled,
    )

export(globals())
