"""`ml4 serve` as a process of its own, on a free port of this machine."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection


@contextmanager
def started(command, **keywords):
    """Yield the process and its port. It must end cleanly when asked to."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **keywords) as server:
        try:
            line = server.stderr.readline()
            found = re.search(r"http://127.0.0.1:(\d+)", line)
            assert found, line + server.stderr.read()
            yield server, int(found[1])
        finally:
            server.send_signal(signal.SIGTERM)
            said = server.communicate(timeout=120)[1]
    assert server.returncode == 0, said
    assert "Traceback" not in said, said


def connect(port):
    return HTTPConnection("127.0.0.1", port, timeout=120)


def ask(connection, request, headers=None):
    connection.request("POST", "/predict", json.dumps(request).encode(), headers or {})
    response = connection.getresponse()
    return response.status, json.load(response)
