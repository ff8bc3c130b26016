"""The `ml4` command. Each subcommand is a module, imported only when it is run."""

from importlib import import_module
from typing import Any

import click

from ml4_assets.cli.messages import say
from ml4_assets.errors import Ml4Error

_COMMANDS = {
    "demo": "Train and score on shipped flight data, with no set-up.",
    "run": "Train on a file, a folder or a glob, or run a saved experiment.",
    "predict": "Score a file with the champion.",
    "serve": "Score rows over HTTP.",
    "export": "Write an MLflow model folder, with a Dockerfile.",
    "evaluate": "Say how good the model is, in total and by segment.",
    "compare": "Say which of several models is better, and where.",
    "inspect": "Show how a file is read, and the role of each column.",
    "explain": "Print a recipe, or compare two.",
    "report": "Write one HTML page about a model and its partitions.",
    "sql": "Query the store.",
    "backfill": "Build the partitions that are missing or stale.",
    "promote": "Pin the champion, or roll it back.",
    "prune": "Free the space that old models take.",
    "ui": "Start Dagster's UI and daemon.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Ml4Error as error:
            say(f"Error: {error}")
            ctx.exit(error.exit_status)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except OSError as error:
            say(f"Error: {error}. Check the path, its permissions and the free space.")
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ml4-assets")
@click.option(
    "--home", metavar="DIR", help="The home of every command. Default: ML4_HOME, else here."
)
@click.pass_context
def main(context: click.Context, home: str | None) -> None:
    """Leak-proof feature engineering and AutoML for tables."""
    context.obj = home
