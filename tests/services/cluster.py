"""PostgreSQL, Redis, `ml4 ui` and workers, on loopback, as docs/scale-out.md starts them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

PATIENCE_SECONDS = 600
ML4 = [sys.executable, "-c", "from ml4_assets.cli import main; main()"]
SETTINGS = Path(__file__).parents[2] / "deploy" / "celery" / "dagster.yaml"


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def postgres_program(name):
    """Debian keeps PostgreSQL's server programs off the path."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")
    assert found, "install the package postgresql"
    return found


class Cluster:
    def __init__(self, home, scratch):
        self.home, self.scratch, self.processes = home, scratch, {}
        self.postgres_port, self.redis_port, self.ui_port = free_ports(3)
        postgres = f"postgresql+psycopg2://postgres@127.0.0.1:{self.postgres_port}/postgres"
        redis = f"redis://127.0.0.1:{self.redis_port}/0"
        self.environment = {
            **os.environ,
            "ML4_HOME": str(home),
            "ML4_POSTGRES_URL": postgres,
            "CELERY_BROKER_URL": redis,
            "CELERY_RESULT_BACKEND": redis,
            "ML4_ALERT_URLS": "",
            "TMPDIR": str(scratch),
        }
        (home / "dagster_home").mkdir(parents=True)
        shutil.copy(SETTINGS, home / "dagster_home")

    def start(self, name, command, **options):
        with (self.scratch / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.scratch,
                env=self.environment,
                start_new_session=True,
                **options,
            )

    def start_servers(self):
        data = self.scratch / "postgres"
        data.mkdir()
        user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if user:
            shutil.chown(data, user)
        create = [postgres_program("initdb"), "-U", "postgres", "-A", "trust", "-E", "UTF8"]
        subprocess.run([*create, "--no-locale", "--no-sync", data], check=True, cwd="/", user=user)
        place = ["-h", "127.0.0.1", "-p", str(self.postgres_port)]
        serve = [postgres_program("postgres"), "-D", data, "-k", "", "-F", *place]
        self.start("postgres", serve, user=user)
        self.start("redis", ["redis-server", "--bind", "127.0.0.1", "--port", self.redis_port])
        probe = [postgres_program("pg_isready"), "--quiet", "-U", "postgres", *place]
        self.wait_for("PostgreSQL", lambda: subprocess.call(probe) == 0)
        self.start("ui", [*ML4, "ui", "--port", self.ui_port])
        self.wait_for("the UI", self._serves_the_home)

    def start_worker(self, name):
        app = "ml4_assets.defs.celery_worker"
        self.start(name, [sys.executable, "-m", "celery", "-A", app, "worker", "-n", name])

    def ml4(self, *arguments):
        return subprocess.run(
            [*ML4, *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def graphql(self, query, **variables):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.ui_port}/graphql",
            json.dumps({"query": query, "variables": variables}).encode(),
            {"Content-Type": "application/json"},
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE_SECONDS) as response:
            return json.load(response)["data"]

    def _serves_the_home(self):
        with suppress(OSError):
            query = "{repositoriesOrError {... on RepositoryConnection {nodes {name}}}}"
            return self.graphql(query)["repositoriesOrError"].get("nodes")

    def wait_for(self, what, look):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := look()):
            ended = [name for name, process in self.processes.items() if process.poll() is not None]
            assert not ended, f"{ended} ended while waiting for {what}"
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            time.sleep(0.5)
        return found

    def kill(self, name):
        """End a program and all that it started, with no warning, as a power cut would."""
        process, children = self.processes.pop(name), []
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(process.pid).children(recursive=True)
        if name == "postgres":  # it must live to free its shared memory
            process.send_signal(signal.SIGQUIT)
            process.wait()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.wait()


@contextmanager
def running(home):
    # pytest's own folders are closed to the user postgres, and too deep for Dagster's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        Path(scratch).chmod(0o755)
        cluster = Cluster(home, Path(scratch))
        try:
            cluster.start_servers()
            yield cluster
        finally:
            for name in reversed(list(cluster.processes)):
                cluster.kill(name)
            for log in Path(scratch).glob("*.log"):  # pytest shows these if the test fails
                print(f"--- {log.name}\n{log.read_text(errors='replace')[-10_000:]}")
