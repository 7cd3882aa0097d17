"""Every removed name and what stands for it. Importing this imports none of the libraries."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

_HERE = "tf1_queues.legacy.libraries"


@dataclass(frozen=True)
class Removed:
    replacement: str  # A dotted name that behaves as the removed one did; "-" negates it.

    @property
    def is_helper(self) -> bool:
        """Whether the replacement is a function of ours, which `port` copies into the file."""
        return self.replacement.startswith(_HERE)

    def load(self) -> Any:
        module, _, name = self.replacement.lstrip("-").rpartition(".")
        value = getattr(import_module(module), name)
        return -value if self.replacement.startswith("-") else value


def _moved(old: str, new: str, names: str) -> dict[str, str]:
    """`names` holds words: "name" if it kept its name in the new module, or else "old=new"."""
    pairs = (word.partition("=") for word in names.split())
    return {f"{old}.{name}": f"{new}.{renamed or name}" for name, _, renamed in pairs}


_ABSTRACT_CLASSES = (
    "Callable Collection Container Generator Hashable ItemsView Iterable Iterator KeysView Mapping "
    "MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView"
)
_NUMPY_RENAMES = (
    "float_=float64 complex_=complex128 cfloat=complex128 singlecomplex=complex64 bool8=bool_ "
    "longfloat=longdouble string_=bytes_ unicode_=str_ int0=intp uint0=uintp typeDict=sctypeDict "
    "NaN=nan NAN=nan Inf=inf Infinity=inf infty=inf PINF=inf product=prod cumproduct=cumprod "
    "alltrue=all sometrue=any round_=round mat=asmatrix trapz=trapezoid row_stack=vstack rank=ndim"
)
# SciPy used to offer all of NumPy's names as its own. Its log, sqrt and others went complex.
_NUMPY_IN_SCIPY = (
    "absolute arange argmax argmin argsort array asarray ceil clip concatenate cos dot e empty exp "
    "eye float32 float64 floor hstack inf int32 int64 isnan linspace maximum mean median minimum "
    "nan ndarray newaxis ones pi random reshape shape sign sin std sum tile transpose uint8 unique "
    "var vstack where zeros zeros_like"
)
_IMAGES = "bytescale fromimage imfilter imread imresize imrotate imsave imshow toimage"

REMOVED: dict[str, Removed] = {
    old: Removed(new)
    for old, new in {
        **_moved("collections", "collections.abc", _ABSTRACT_CLASSES),
        **_moved("base64", "base64", "encodestring=encodebytes decodestring=decodebytes"),
        "time.clock": "time.process_time",
        "fractions.gcd": f"{_HERE}.standard.gcd",
        "inspect.getargspec": f"{_HERE}.standard.getargspec",
        **_moved("numpy", "builtins", "bool complex float int object str unicode=str"),
        **_moved("numpy", "numpy", _NUMPY_RENAMES),
        **_moved("numpy", "numpy.exceptions", "AxisError ComplexWarning VisibleDeprecationWarning"),
        **_moved("numpy", f"{_HERE}.arrays", "alen asfarray asscalar fromstring in1d msort"),
        "numpy.NINF": "-numpy.inf",
        "numpy.lib.pad": "numpy.pad",
        **_moved("scipy", "numpy", _NUMPY_IN_SCIPY),
        **_moved("scipy", "numpy.lib.scimath", "log log2 log10 power sqrt"),
        **_moved("scipy.misc", f"{_HERE}.images", _IMAGES),
        **_moved("scipy.misc", "scipy.special", "comb factorial factorial2 logsumexp"),
        "scipy.ndimage.imread": f"{_HERE}.images.imread",
        **_moved("scipy.integrate", "scipy.integrate", "trapz=trapezoid"),
        **_moved("scipy.integrate", "scipy.integrate", "cumtrapz=cumulative_trapezoid"),
        **_moved(
            "scipy.signal",
            "scipy.signal.windows",
            "bartlett blackman boxcar gaussian hamming hann hanning=hann kaiser triang tukey",
        ),
        **_moved("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS LINEAR=BILINEAR CUBIC=BICUBIC"),
        "PIL.Image.fromstring": "PIL.Image.frombytes",
    }.items()
}


@dataclass(frozen=True)
class RemovedMethod:
    owners: tuple[str, ...]  # The classes that had it.
    renamed: str | None = None  # The method that took over, or else
    function: Removed | None = None  # a function that takes the object first.


_ARRAYS = ("numpy.ndarray", "numpy.generic")
_FONTS = ("PIL.ImageFont.ImageFont", "PIL.ImageFont.FreeTypeFont")
REMOVED_METHODS = {
    "tostring": RemovedMethod((*_ARRAYS, "PIL.Image.Image", "array.array"), renamed="tobytes"),
    "ptp": RemovedMethod(_ARRAYS[:1], function=Removed("numpy.ptp")),
    "itemset": RemovedMethod(_ARRAYS[:1], function=Removed(f"{_HERE}.arrays.itemset")),
    "newbyteorder": RemovedMethod(_ARRAYS[:1], function=Removed(f"{_HERE}.arrays.newbyteorder")),
    "isAlive": RemovedMethod(("threading.Thread",), renamed="is_alive"),
    "textsize": RemovedMethod(
        ("PIL.ImageDraw.ImageDraw",), function=Removed(f"{_HERE}.images.textsize")
    ),
    "getsize": RemovedMethod(_FONTS, function=Removed(f"{_HERE}.images.getsize")),
}
