"""`mouse feed`: the results as JSON lines."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from mouse.editor.link import Link
from mouse.editor.results import Locations
from mouse.model.feed import FeedUpdate

_RETRY_S = 0.1


async def located_updates(root: Path, link: Link) -> AsyncGenerator[FeedUpdate, None]:
    """Until the daemon stops. After a restart, they begin again with a snapshot."""
    locations = Locations(root)
    while link.has_daemon:
        async with aclosing(link.updates()) as updates:
            async for update in updates:
                yield locations.added_to(update)
        await asyncio.sleep(_RETRY_S)
