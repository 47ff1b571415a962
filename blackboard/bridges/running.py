"""Runs the bridge that a target calls for, until it is told to stop."""

import asyncio
import signal
import sys
from collections.abc import Callable, Collection

from blackboard.board import Blackboard
from blackboard.bridges.crossing import Crossing
from blackboard.bridges.targets import Broker, Target

_FLUSH_S = 1.0


async def run_bridge(
    board: Blackboard,
    target: Target,
    *,
    accept: Collection[str],
    say: Callable[[str], None],
    until_eof: bool,
) -> None:
    """Ends on SIGTERM or, with `until_eof`, when whoever holds our standard input has gone."""
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, stopping.set)
    if until_eof:

        def orphaned() -> None:
            loop.remove_reader(sys.stdin)
            stopping.set()

        loop.add_reader(sys.stdin, orphaned)
    with Crossing(board, str(target), accept=accept, say=say) as crossing:
        carrying = asyncio.create_task(_carry(crossing, target))
        carrying.add_done_callback(lambda _: stopping.set())
        try:
            await stopping.wait()
            await crossing.flush(_FLUSH_S)
        finally:
            carrying.cancel()
            await asyncio.wait([carrying])
        if not carrying.cancelled():
            carrying.result()


async def _carry(crossing: Crossing, target: Target) -> None:
    if isinstance(target, Broker):
        from blackboard.bridges.mqtt import carry as carry_by_mqtt

        await carry_by_mqtt(crossing, target)
    else:
        from blackboard.bridges.jsonl import carry as carry_by_jsonl

        await carry_by_jsonl(crossing, target)
