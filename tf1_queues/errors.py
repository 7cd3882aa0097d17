"""The exception for a pipeline that broke, as opposed to one that finished."""

from tf1_queues.findings import Finding


class PipelineError(RuntimeError):
    """A pipeline could not deliver its data. The message gives the cause, the place and the fix."""


def describe(finding: Finding) -> str:
    """A finding as the text of an exception."""
    text = f"{finding.message} (at {finding.place})" if finding.place else finding.message
    return f"{text}\nFix: {finding.fix}" if finding.fix else text
