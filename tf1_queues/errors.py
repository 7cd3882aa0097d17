"""Exceptions that carry a finding."""

from tf1_queues.findings import Finding


class FindingError(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return describe(self.finding)


class PipelineError(FindingError, RuntimeError):
    """A pipeline could not deliver its data. The message gives the cause, the place and the fix."""


def describe(finding: Finding) -> str:
    """A finding as the text of an exception."""
    text = f"{finding.place}: {finding.message}" if finding.place else finding.message
    return f"{text}\nFix: {finding.fix}" if finding.fix else text
