"""The routes of one worker."""

import asyncio
import hmac
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import ValidationError
from pydantic_core import to_json
from starlette import requests
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from ml4_assets.errors import InputError
from ml4_assets.operations.redaction import redact
from ml4_assets.serving.chores import repeated
from ml4_assets.serving.messages import MOST_BYTES, MOST_ROWS, Request
from ml4_assets.serving.metrics import Metrics
from ml4_assets.serving.supply import Follower, Supply

# Handing fewer rows to a thread would cost more than the wait that it spares other requests.
_FEW_ROWS = 50


def create_app(supply: Supply, token: str | None = None) -> Starlette:
    """Load the model, and return an ASGI application that serves it and those that follow it."""
    routes = _Routes(Follower(supply), token)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with supply.running(), repeated(routes.follower.refresh, routes.measure_drift):
            yield

    return Starlette(
        routes=[
            Route("/predict", routes.predict, methods=["POST"]),
            Route("/health", routes.health),
            Route("/openapi.json", routes.openapi),
            Route("/metrics", routes.metrics_page),
        ],
        exception_handlers={HTTPException: _refusal},
        lifespan=lifespan,
    )


class _Routes:
    def __init__(self, follower: Follower, token: str | None) -> None:
        self.follower, self._metrics = follower, Metrics()
        self._token = token.encode() if token else None

    async def predict(self, request: requests.Request) -> Response:
        started, status = time.perf_counter(), 500
        try:
            self._admit(request)
            response = await self._answer(_parsed(await _body(request)))
            status = 200
            return response
        except HTTPException as refusal:
            status = refusal.status_code
            raise
        finally:
            self._metrics.answered(status, time.perf_counter() - started)

    async def health(self, request: requests.Request) -> Response:
        state = "stale" if self.follower.fault else "ok"
        return _json({"status": state, "model_id": self.follower.endpoint.model_id})

    def openapi(self, request: requests.Request) -> Response:
        self._admit(request)
        return _json(self.follower.endpoint.openapi(secured=bool(self._token)))

    def metrics_page(self, request: requests.Request) -> Response:
        self._admit(request)
        page = self._metrics.page(self.follower.endpoint)
        return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def measure_drift(self) -> float:
        return self._metrics.measure_drift(self.follower.endpoint)

    async def _answer(self, asked: Request) -> Response:
        endpoint = self.follower.endpoint
        try:
            if asked.reasons or len(asked.rows) > _FEW_ROWS:
                reply = await asyncio.to_thread(endpoint.answer, asked)
            else:
                reply = endpoint.answer(asked)
        except InputError as error:
            raise HTTPException(422, redact(str(error))) from error
        self._metrics.scored(endpoint.model_id, len(asked.rows))
        return _json(reply)

    def _admit(self, request: requests.Request) -> None:
        if self._token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.encode("latin-1"), self._token)
            if scheme.lower() != "bearer" or not is_right:
                message = "Send the server's token, as the header `Authorization: Bearer TOKEN`."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


async def _body(request: requests.Request) -> bytes:
    """Read a body, but no more of one that is too large than it takes to know."""
    chunks, size = [], int(request.headers.get("content-length", 0))
    if size <= MOST_BYTES:
        size = 0
        try:
            async for chunk in request.stream():
                chunks.append(chunk)
                if (size := size + len(chunk)) > MOST_BYTES:
                    break
        except requests.ClientDisconnect as error:
            raise HTTPException(400, "The body was cut short. Send it again.") from error
    if size > MOST_BYTES:
        raise HTTPException(413, f"The body is over {MOST_BYTES:,} bytes. Send fewer rows at once.")
    return b"".join(chunks)


def _parsed(body: bytes) -> Request:
    try:
        asked = Request.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"])) or "The body"
        shape = '{"rows": [{"column": value}]}, and optionally "reasons" and "uncertainty"'
        raise HTTPException(422, f"{place}: {fault['msg']}. Send {shape}.") from error
    if len(asked.rows) > MOST_ROWS:
        raise HTTPException(413, f"There are over {MOST_ROWS:,} rows. Send fewer at once.")
    return asked


async def _refusal(request: requests.Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    body = to_json({"error": error.detail})
    return Response(body, error.status_code, error.headers, "application/json")


def _json(content: object) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
