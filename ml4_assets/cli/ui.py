"""`ml4 ui`."""

import os
import signal
import socket
import sys
from pathlib import Path

import click

from ml4_assets.cli.options import home_option
from ml4_assets.defs.launch import dagster_home, findable, instance_of
from ml4_assets.errors import InputError
from ml4_assets.operations.alerts import UI_VARIABLE

_HOST = "127.0.0.1"  # the UI has no login
# `dagster dev` advertises a successor that lives in another package.
_DAGSTER = (sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster")


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@home_option
def command(port: int, home: Path) -> None:
    """Start Dagster's UI, and the daemon that watches sources and sends alerts."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). Choose another --port."
        ) from error
    instance_of(home)  # or the UI and the daemon would race to create its tables
    url, folder = f"http://{_HOST}:{port}", dagster_home(home)
    click.echo(f"Starting {url} for {home}. Ctrl-C stops it.", err=True)
    environment = {
        UI_VARIABLE: url,
        "DAGSTER_DISABLE_TELEMETRY": "1",
        **os.environ,
        "ML4_HOME": str(home),
        "DAGSTER_HOME": str(findable(folder)),
    }
    arguments = ["-m", "ml4_assets.defs.location", "--host", _HOST, "--port", str(port)]
    # Dagster imports from its working folder, and lets a .env file there override the home.
    os.chdir(folder)
    # A shell's background job ignores SIGINT, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [*_DAGSTER, "dev", *arguments], environment)
