"""The `tf1-migrate` command."""

from tf1_queues.cli.commands import command_line


def main() -> None:
    command_line(__name__, "Move TensorFlow 1 queue programs to tf.data.")()
