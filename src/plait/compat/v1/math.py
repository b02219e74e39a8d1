"""Version 1's `tf.math`: elementwise functions and reductions."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.complex_parts import angle as angle, imag as imag, real as real
    from plait._src.api.counting import (
        is_non_decreasing as is_non_decreasing,
        is_strictly_increasing as is_strictly_increasing,
    )
    from plait._src.api.math import (
        abs as abs,
        accumulate_n as accumulate_n,
        add_n as add_n,
        ceil as ceil,
        conj as conj,
        divide as divide,
        divide_no_nan as divide_no_nan,
        equal as equal,
        floor as floor,
        floordiv as floordiv,
        floormod as floormod,
        greater as greater,
        greater_equal as greater_equal,
        is_finite as is_finite,
        is_inf as is_inf,
        is_nan as is_nan,
        less as less,
        less_equal as less_equal,
        logical_and as logical_and,
        logical_not as logical_not,
        logical_or as logical_or,
        logical_xor as logical_xor,
        maximum as maximum,
        minimum as minimum,
        mod as mod,
        multiply as multiply,
        multiply_no_nan as multiply_no_nan,
        negative as negative,
        not_equal as not_equal,
        polyval as polyval,
        reciprocal as reciprocal,
        reciprocal_no_nan as reciprocal_no_nan,
        rint as rint,
        round as round,
        scalar_mul as scalar_mul,
        sign as sign,
        square as square,
        squared_difference as squared_difference,
        subtract as subtract,
        truediv as truediv,
    )
    from plait._src.api.nn import (
        softplus as softplus,
        softsign as softsign,
        zero_fraction as zero_fraction,
    )
    from plait._src.api.partitions import (
        segment_max as segment_max,
        segment_mean as segment_mean,
        segment_min as segment_min,
        segment_prod as segment_prod,
        segment_sum as segment_sum,
        unsorted_segment_max as unsorted_segment_max,
        unsorted_segment_mean as unsorted_segment_mean,
        unsorted_segment_min as unsorted_segment_min,
        unsorted_segment_prod as unsorted_segment_prod,
        unsorted_segment_sqrt_n as unsorted_segment_sqrt_n,
    )
    from plait._src.api.reductions import (
        cumprod as cumprod,
        cumsum as cumsum,
        l2_normalize as l2_normalize,
        reduce_euclidean_norm as reduce_euclidean_norm,
        reduce_std as reduce_std,
        reduce_variance as reduce_variance,
    )
    from plait._src.api.sampling import sobol_sample as sobol_sample
    from plait._src.api.segments import (
        invert_permutation as invert_permutation,
        unsorted_segment_sum as unsorted_segment_sum,
    )
    from plait._src.api.special import (
        bessel_i0 as bessel_i0,
        bessel_i0e as bessel_i0e,
        bessel_i1 as bessel_i1,
        bessel_i1e as bessel_i1e,
        betainc as betainc,
        cumulative_logsumexp as cumulative_logsumexp,
        digamma as digamma,
        igamma as igamma,
        igammac as igammac,
        lbeta as lbeta,
        lgamma as lgamma,
        nextafter as nextafter,
        polygamma as polygamma,
        zeta as zeta,
    )
    from plait._src.api.transcendental import (
        acos as acos,
        acosh as acosh,
        asin as asin,
        asinh as asinh,
        atan as atan,
        atan2 as atan2,
        atanh as atanh,
        cos as cos,
        cosh as cosh,
        erf as erf,
        erfc as erfc,
        exp as exp,
        expm1 as expm1,
        log as log,
        log1p as log1p,
        log_sigmoid as log_sigmoid,
        pow as pow,
        rsqrt as rsqrt,
        sigmoid as sigmoid,
        sin as sin,
        sinh as sinh,
        sqrt as sqrt,
        tan as tan,
        tanh as tanh,
        xdivy as xdivy,
        xlogy as xlogy,
    )
    from plait._src.api.v1.counting import (
        bincount as bincount,
        confusion_matrix as confusion_matrix,
        in_top_k as in_top_k,
    )
    from plait._src.api.v1.math import (
        add as add,
        argmax as argmax,
        argmin as argmin,
        count_nonzero as count_nonzero,
        reduce_all as reduce_all,
        reduce_any as reduce_any,
        reduce_logsumexp as reduce_logsumexp,
        reduce_max as reduce_max,
        reduce_mean as reduce_mean,
        reduce_min as reduce_min,
        reduce_prod as reduce_prod,
        reduce_sum as reduce_sum,
    )
    from plait._src.api.v1.nn import log_softmax as log_softmax, softmax as softmax, top_k as top_k

export(globals())
