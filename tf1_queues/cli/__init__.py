"""The `tf1-queues` command."""

from tf1_queues.cli.commands import command_line


def main() -> None:
    command_line(__name__, "Run, diagnose and explain TensorFlow 1 queue programs.")()
