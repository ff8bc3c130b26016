"""`ml4 serve`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from ml4_assets.cli.messages import say
from ml4_assets.cli.options import home_option
from ml4_assets.serving.server import TOKEN_VARIABLE, listen, serve
from ml4_assets.serving.supply import ModelFile, Supply, model_file


@click.command()
@click.argument("name", metavar="NAME|FILE.ml4")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help=f"Any other needs {TOKEN_VARIABLE}."
)
@click.option("--workers", type=click.IntRange(1), default=2, show_default=True)
@click.option("--no-record", is_flag=True, help="Keep these scores off the record.")
@home_option
def command(name: str, port: int, host: str, workers: int, no_record: bool, home: Path) -> None:
    """Score rows over HTTP, with whichever model is the champion, or with a saved one."""
    supply: Callable[[], Supply]
    if path := model_file(name):
        supply = partial(ModelFile, path)
    else:
        from ml4_assets.serving.champion import Champion

        supply = partial(Champion, home, name, record=not no_record)
    with listen(host, port) as listening:
        model_id = supply().load().model_id  # so that a fault is told once, and at once
        address = f"[{host}]" if ":" in host else host
        say(f"Serving {model_id} at http://{address}:{listening.getsockname()[1]}/predict")
        serve(supply, listening, workers)
