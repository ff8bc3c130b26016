"""Work that a server repeats beside its requests."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0

Chore = Callable[[], float | None]
"""It may return the seconds to wait before it is called again."""


@asynccontextmanager
async def repeated(*chores: Chore) -> AsyncIterator[None]:
    """Call each chore in a thread, every second. One that fails is logged, and called again."""
    stopping = asyncio.Event()

    async def repeat(chore: Chore) -> None:
        pause = PAUSE_SECONDS
        while not await _is_set_within(stopping, pause):
            [result] = await asyncio.gather(asyncio.to_thread(chore), return_exceptions=True)
            if isinstance(result, BaseException):
                logger.error("%s failed", chore.__qualname__, exc_info=result)
                result = None
            pause = max(PAUSE_SECONDS, result or 0)

    async with asyncio.TaskGroup() as tasks:
        for chore in chores:
            tasks.create_task(repeat(chore))
        yield
        stopping.set()


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
