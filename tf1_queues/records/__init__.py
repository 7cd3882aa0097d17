"""Write TFRecord files, and find out what is in them."""

from tf1_queues._lazy import lazy_names

_HOMES = {"DamagedRecordError": ".framing"}

__all__ = ["DamagedRecordError"]
__getattr__ = lazy_names(__name__, _HOMES)
