"""Which names are restored, and what stands for each.

A word is `NAME=PLACE`. A place is an attribute of the same module, or `MODULE:ATTRIBUTE`, where a
module that starts with a dot is in this package. `*=MODULE` gives all that module's public names.
`Class.name` restores a member of a class. A name that still exists is left alone.
"""

from __future__ import annotations


def _from(module: str, names: str) -> str:
    return " ".join(f"{name}={module}:{name}" for name in names.split())


_NUMPY = f"""
    {_from("builtins", "complex float int object str")} unicode=builtins:str
    Inf=inf Infinity=inf PINF=inf infty=inf NAN=nan NaN=nan
    bool8=bool_ bytes0=bytes_ cfloat=complex128 clongfloat=clongdouble complex_=complex128
    float_=float64 int0=intp longcomplex=clongdouble longfloat=longdouble object0=object_
    singlecomplex=complex64 str0=str_ string_=bytes_ uint0=uintp unicode_=str_ void0=void
    alltrue=all cumproduct=cumprod mat=asmatrix product=prod round_=round row_stack=vstack
    sometrue=any trapz=trapezoid typeDict=sctypeDict math=math: warnings=warnings:
    {_from("numpy.exceptions", "AxisError ComplexWarning RankWarning VisibleDeprecationWarning")}
    {_from(".arrays", "NINF NZERO PZERO alen asfarray asscalar cast find_common_type in1d")}
    {_from(".arrays", "issubclass_ issubsctype msort sctypes")}
    ndarray.itemset=.arrays:itemset ndarray.ptp=ptp ndarray.tostring=ndarray.tobytes"""
_CONTAINERS = """Callable Container Generator Hashable ItemsView Iterable Iterator KeysView Mapping
    MutableMapping MutableSequence MutableSet Sequence Set Sized ValuesView"""
_WINDOWS = """barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential
    flattop gaussian general_gaussian hamming hann kaiser nuttall parzen triang tukey"""
_PICTURES = "bytescale fromimage imfilter imread imresize imrotate imsave toimage"
_EIGEN = "ArpackError ArpackNoConvergence eigs eigsh"

NAMES = {
    "numpy": _NUMPY,
    "numpy.core.umath_tests": "inner1d=.arrays:inner1d matrix_multiply=numpy:matmul",
    "numpy.lib": "pad=numpy:pad",
    "scipy": "*=numpy random=numpy:random",
    "scipy.integrate": "cumtrapz=cumulative_trapezoid simps=.arrays:simps trapz=trapezoid",
    "scipy.linalg": f"pinv2=pinv {_from('numpy', 'kron tri tril triu')}",
    "scipy.misc": f"""{_from(".pictures", _PICTURES)} pade=scipy.interpolate:pade
        {_from("scipy.special", "comb factorial factorial2 logsumexp")}""",
    "scipy.ndimage": "imread=.pictures:imread",
    "scipy.signal": f"hanning=windows.hann {_from('scipy.signal.windows', _WINDOWS)}",
    "scipy.sparse": "spmatrix.A=.arrays:dense spmatrix.H=.arrays:adjoint",
    "scipy.sparse.linalg": "eigen=scipy.sparse.linalg.eigen:",
    "scipy.sparse.linalg.eigen": _from("scipy.sparse.linalg", f"{_EIGEN} lobpcg svds"),
    "scipy.sparse.linalg.eigen.arpack": _from("scipy.sparse.linalg", f"{_EIGEN} svds"),
    "PIL.Image": "ANTIALIAS=LANCZOS CUBIC=BICUBIC LINEAR=BILINEAR",
    "base64": "decodestring=decodebytes encodestring=encodebytes",
    "collections": _from("collections.abc", _CONTAINERS),
    "fractions": "gcd=math:gcd",
    "inspect": _from("plait._src.api.deep.inspection", "ArgSpec getargspec"),
    "threading": "Thread.isAlive=Thread.is_alive",
    "time": "clock=process_time",
}

MODULES = (
    "numpy.core.umath_tests",
    "scipy.misc",
    "scipy.sparse.linalg.eigen",
    "scipy.sparse.linalg.eigen.arpack",
)
"""These are gone, or are empty shells, so they are made afresh."""
