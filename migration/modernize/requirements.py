"""The packages that a ported program needs, in versions that compute as its old ones did."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache

from tf1_queues.legacy.estimator.loading import RELEASE

_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))")
# A program that fetches arrays computes with NumPy, whether or not it imports it.
_ALWAYS = "numpy<2"
_BY_MODULE = {
    "tensorflow": "tensorflow",
    "tf_keras": "tf-keras",
    "tf_slim": "tf-slim",
    "tensorflow_estimator": f"tensorflow-estimator=={RELEASE}",
    "pandas": "pandas<3",
    "scipy": "scipy",
    "PIL": "pillow",
    "h5py": "h5py",
    "cv2": "opencv-python",
    "librosa": "librosa",
    "moviepy": "moviepy<2",
    "matplotlib": "matplotlib",
}


def imported_packages(texts: Iterable[str]) -> set[str]:
    return set().union(*map(_imported_in, texts))


@lru_cache(maxsize=2048)
def _imported_in(text: str) -> frozenset[str]:
    named = (each for found in _IMPORT.findall(text) for each in "".join(found).split(","))
    return frozenset(re.split(r"[.\s]", each.strip())[0] for each in named)


def pip_line(texts: Iterable[str]) -> str:
    """The command that installs what the ported `texts` need, of the packages that `port` knows."""
    texts = list(texts)
    modules = imported_packages(texts)
    if any("load_estimator(" in text for text in texts):
        modules |= {"tf_keras", "tensorflow_estimator"}
    if "tf_slim" in modules or any("TF_USE_LEGACY_KERAS" in text for text in texts):
        modules.add("tf_keras")
    needed = [package for module, package in _BY_MODULE.items() if module in modules]
    is_needed = "tf1_queues" in modules or any("migration.map_and_batch(" in t for t in texts)
    # On an index, this project's name may be a stranger's.
    ours = "  # and this project, from its repository" if is_needed else ""
    return shlex.join(["pip", "install", *needed, _ALWAYS]) + ours
