"""Starts the workers. Uvicorn replaces one that dies."""

import ipaddress
import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from ml4_assets.errors import InputError, Ml4Error

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from ml4_assets.serving.supply import Supply

TOKEN_VARIABLE = "ML4_SERVE_TOKEN"

logger = logging.getLogger("ml4_assets.serving")


def listen(host: str, port: int) -> socket.socket:
    """Open the port, which without a token only this machine may reach."""
    if not (_is_local(host) or _token()):
        raise InputError(
            f"Other machines could reach {host!r}, so it needs a token. Set {TOKEN_VARIABLE} to a "
            "long secret, which clients send as `Authorization: Bearer TOKEN`."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from error
    # Connections inherit it. Without it, a reply's body would wait 40 ms behind its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def serve(supply: Callable[[], "Supply"], listening: socket.socket, workers: int) -> None:
    """Answer until interrupted. Each worker calls ``supply``, which must be picklable."""
    with TemporaryDirectory(prefix="ml4-metrics-") as folder:
        # Workers inherit these. Each has a core to itself, and leaves its counts in the folder.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        config = uvicorn.Config(
            _Worker(supply),
            factory=True,
            workers=workers,
            lifespan="on",
            access_log=False,
            log_level="warning",
            timeout_graceful_shutdown=30,
            timeout_worker_healthcheck=20,  # time for a cold worker's imports
        )
        supervisor = _Supervisor(config, sockets=[listening])
        supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise Ml4Error("A worker could not start, for the reason above.")


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # While we hold a worker's end of its pipe, a check waits out its time on one that has died.
        for process in self.processes:
            process.child_conn.close()
        super().keep_subprocess_alive()


@dataclass(frozen=True)
class _Worker:
    supply: Callable[[], "Supply"]

    def __call__(self) -> "Starlette":
        # Imported here, since prometheus_client reads its variable when it is first imported.
        from ml4_assets.serving.app import create_app

        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
        try:
            return create_app(self.supply(), _token())
        except Ml4Error as error:
            logger.error("Error: %s", error)
            sys.exit(STARTUP_FAILURE)


def _token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
