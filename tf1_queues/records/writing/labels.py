"""Labels, which sources give as numbers or as class names."""

from collections.abc import Sequence

from tf1_queues.records.writing.problems import BadInputError, excerpt, some
from tf1_queues.records.writing.text import NUMBER, has_undecoded_bytes, whole_number

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-"}


class Labels:
    """Names count as classes only if the user lists them, or if no label at all is a number."""

    def __init__(self, classes: Sequence[str] | None) -> None:
        if isinstance(classes, str) or (classes and len(set(classes)) < len(classes)):
            raise ValueError(f"classes must be a list of different names, not {classes!r}")
        self._given = bool(classes)
        self._names: set[str] = set()
        self._wholes = self._fractions = 0
        self.classes = {name: number for number, name in enumerate(classes or ())}

    def see(self, label: str) -> None:
        if whole_number(number := label.replace(",", ".", 1)) is not None:
            self._wholes += 1
        elif NUMBER.fullmatch(number):
            self._fractions += 1
        elif not self._has_numbers and _is_name(label):
            self._names.add(label)

    @property
    def _has_numbers(self) -> bool:
        return bool(self._wholes or self._fractions)

    @property
    def are_fractions(self) -> bool:
        """Whether fractions are too common to be typing mistakes."""
        return self._fractions >= min(2, self._wholes or 1) and 4 * self._fractions >= self._wholes

    def settle(self) -> None:
        if not self._given and not self._has_numbers:
            self.classes = {name: number for number, name in enumerate(sorted(self._names))}

    def number(self, label: str) -> int:
        if label in self.classes:
            return self.classes[label]
        if not label:
            raise BadInputError("the label is missing", "add it")
        if has_undecoded_bytes(label):
            raise BadInputError(
                f"the label {excerpt(label)} is not UTF-8", "name the encoding with --text-encoding"
            )
        if self.classes:
            raise BadInputError(
                f"the label {excerpt(label)} is not one of the classes {some(list(self.classes))}",
                "correct it, or list every class with --classes",
            )
        number = whole_number(label)
        if number is None:
            raise BadInputError(
                f"the label {excerpt(label)} is not a whole number that fits int64",
                "correct it, or, if the labels are names, list them with --classes",
            )
        return number


def _is_name(label: str) -> bool:
    # "3 cat" and "cat,dog" are two fields, not one class.
    return (
        label.lower() not in _NO_VALUE
        and any(letter.isalpha() for letter in label)
        and not has_undecoded_bytes(label)
        and not any(mark in label for mark in ",;\t")
        and not NUMBER.fullmatch(label.split()[0])
    )
