"""Events cross a real Mosquitto while it and the bridges are ended; and what a bridge adds."""

import argparse
import asyncio
import os
import random
import socket
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, aclosing
from dataclasses import dataclass
from pathlib import Path

import aiomqtt

from benchmarks.broker import HOST, Bridge, Mosquitto, wait_until
from blackboard import Blackboard

_TYPE = "FILE_CHANGED"
_PADDING = "x" * 400
_REST_S = 0.01
_TARGET_MS = 10


@dataclass(frozen=True, kw_only=True)
class Tally:
    """Of what one board posted, as the other has it."""

    lost: int
    twice: int
    is_in_order: bool
    echoes: int


def cross(folder: Path, *, events: int, rounds: int, seed: int) -> list[Tally]:
    """Each round restarts the broker and kills both bridges, each while events are crossing."""
    chance = random.Random(seed)
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        boards, bridges = [], []
        for name in ("east", "west"):
            (folder / name).mkdir()
            boards.append(stack.enter_context(Blackboard.of(folder / name)))
            bridges.append(stack.enter_context(Bridge(folder / name, f"{broker.url}/team/cart")))
        for bridge in bridges:
            bridge.await_connection()
        victims = [broker, *bridges] * rounds
        posted: list[list[str]] = [[], []]

        def post_until(count: int) -> None:
            while len(posted[0]) < count:
                for board, ids in zip(boards, posted, strict=True):
                    ids.append(board.post(_TYPE, {"file": f"{len(ids)}{_PADDING}"}).id)

        def await_arrivals(count: int) -> None:
            wait_until(
                lambda: all(board.last_seq() - len(posted[0]) >= count for board in boards),
                f"{count} events to cross",
            )

        share = events // len(victims)
        try:
            for turn, victim in enumerate(victims):
                post_until((turn + 1) * share)
                await_arrivals(turn * share + chance.randint(1, share // 3))
                victim.stop() if victim is broker else victim.kill()
                victim.start()
            post_until(events)
            await_arrivals(events)
            # Whatever is going to be repeated is queued ahead of one more event.
            post_until(events + 1)
            await_arrivals(events + 1)
        except TimeoutError as error:
            print(error)
        for bridge in bridges:
            assert "Traceback" not in bridge.said, bridge.said
        held = [[event.id for event in board.read()] for board in boards]
    return [_tally(posted[side], here=held[side], there=held[1 - side]) for side in (0, 1)]


def _tally(posted: list[str], *, here: list[str], there: list[str]) -> Tally:
    known = set(posted)
    arrived = [event_id for event_id in there if event_id in known]
    return Tally(
        lost=len(known - set(arrived)),
        twice=len(arrived) - len(set(arrived)),
        is_in_order=arrived == posted,
        echoes=sum(event_id in known for event_id in here) - len(posted),
    )


async def _latencies_ms(board: Blackboard, port: int, samples: int) -> dict[str, float]:
    def client() -> aiomqtt.Client:
        return aiomqtt.Client(
            HOST, port, socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
        )

    async with client() as sender, client() as receiver, aclosing(board.subscribe(_TYPE)) as events:
        await receiver.subscribe([("direct", 1), ("timed/NOTE", 1)])
        data = {"file": _PADDING}
        payload = f'{{"file": "{_PADDING}"}}'

        async def post() -> None:
            board.post("NOTE", data)

        paths: dict[str, tuple[Callable[[], Awaitable[None]], Callable[[], Awaitable[object]]]] = {
            "direct": (lambda: sender.publish("direct", payload, 1), receiver.messages.__anext__),
            "out": (post, receiver.messages.__anext__),
            "in": (lambda: sender.publish(f"timed/{_TYPE}", payload, 1), events.__anext__),
        }
        times: dict[str, list[float]] = {name: [] for name in paths}
        for _ in range(samples):
            for name, (send, receive) in paths.items():
                await asyncio.sleep(_REST_S)
                began_at = time.perf_counter()
                await send()
                await receive()
                times[name].append((time.perf_counter() - began_at) * 1000)
    return {name: statistics.median(taken) for name, taken in times.items()}


def latencies_ms(folder: Path, samples: int) -> dict[str, float]:
    (project := folder / "timed").mkdir()
    with (
        Mosquitto(folder / "timed-broker") as broker,
        Bridge(project, f"{broker.url}/timed") as bridge,
        Blackboard.of(project) as board,
    ):
        bridge.await_connection()
        return asyncio.run(_latencies_ms(board, broker.port, samples))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000, help="in each direction")
    parser.add_argument("--rounds", type=int, default=4, help="of ending all three processes")
    parser.add_argument("--samples", type=int, default=300, help="for each latency")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
        began_at = time.monotonic()
        tallies = cross(folder, events=options.events, rounds=options.rounds, seed=options.seed)
        print(
            f"{options.events} events each way in {time.monotonic() - began_at:.0f} s, through "
            f"{options.rounds} restarts of the broker and {options.rounds} kills of each bridge"
        )
        for direction, tally in zip(("east to west", "west to east"), tallies, strict=True):
            print(f"  {direction}: {tally}")
        medians = latencies_ms(folder, options.samples)
    added = {name: medians[name] - medians["direct"] for name in ("out", "in")}
    print(f"median of a direct publish: {medians['direct']:.2f} ms")
    for name, more in added.items():
        print(f"  {name}: {medians[name]:.2f} ms, {more:.2f} ms more (target: {_TARGET_MS})")
    is_sound = all(tally.is_in_order and not tally.echoes for tally in tallies)
    return 0 if is_sound and max(added.values()) < _TARGET_MS else 1


if __name__ == "__main__":
    raise SystemExit(main())
