"""The errors for a name that cannot be supplied.

There are two, since `hasattr` expects one kind and `try: import` another, and Python lets no class
be both.
"""

from tf1_queues.legacy.tables import Unavailable


class UnavailableName(Exception):
    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message, fix)
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message} {self.fix}"


class UnavailableAttributeError(UnavailableName, AttributeError):
    @classmethod
    def of(cls, path: str, why: Unavailable) -> "UnavailableAttributeError":
        return cls(f"tf.{path} is not available: {why.reason}.", why.advice)


class UnavailableImportError(UnavailableName, ImportError):
    pass
