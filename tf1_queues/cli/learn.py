"""`tf1-queues learn`."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    @app.command()
    def learn(
        output: Annotated[
            Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")
        ] = Path("lesson.html"),
    ) -> None:
        """Write an interactive lesson on queue batching. It needs no data and works offline."""
        from tf1_queues.trace.outputs import write_page
        from tf1_queues.trace.page import render

        try:
            write_page(render("lesson.html"), output)
        except (OSError, ValueError) as error:
            raise typer.BadParameter(str(error), param_hint="--output") from None
        typer.echo(f"Wrote {output}. Open it in a browser.")
