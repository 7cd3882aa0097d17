"""Compares two input pipelines and explains how they differ."""

from typing import TYPE_CHECKING

from tf1_queues._lazy import lazy_names

if TYPE_CHECKING:
    from migration.equivalence.captures import Capture
    from migration.equivalence.comparison import assert_equivalent, capture, compare
    from migration.equivalence.report import Report

__getattr__ = lazy_names(
    __name__,
    {
        "Capture": ".captures",
        "Report": ".report",
        "assert_equivalent": ".comparison",
        "capture": ".comparison",
        "compare": ".comparison",
    },
)
