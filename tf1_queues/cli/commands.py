"""Builds a command line from a package in which each command is a module."""

import pkgutil
from importlib import import_module
from importlib.metadata import version

import typer


def command_line(package: str, summary: str) -> typer.Typer:
    """Collect every module of `package` that has a `register(app)` function."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(help=summary)
    def options(
        _: bool = typer.Option(
            False, "--version", callback=_show_version, is_eager=True, help="Show the version."
        ),
    ) -> None:
        pass

    for found in pkgutil.iter_modules(import_module(package).__path__):
        module = import_module(f"{package}.{found.name}")
        if hasattr(module, "register"):
            module.register(app)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(version("tf1-queues"))
        raise typer.Exit
