"""A `linksmith run` in the background, and the rate at which it sends."""
import contextlib
import functools
import json
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from .process import Command, Failure, Process, Word, kibibytes_in, output_of
from .workspace import LINKSMITH, Document


class Network:
    """The one network that runs in the scratch folder."""

    def __init__(self, process: Process) -> None:
        self.process = process

    def ctl(self, *words: Word) -> str:
        return output_of([LINKSMITH, "ctl", *words])

    def execute(self, node: str, *command: Word) -> str:
        return output_of(in_node(node, *command))

    def stats(self) -> Document:
        stats: Document = json.loads(self.ctl("stats", "--json"))
        return stats

    @functools.cached_property
    def pid(self) -> int:
        return int(json.loads(self.ctl("list", "--json"))["networks"][0]["process"])

    def resident_kib(self) -> int:
        return kibibytes_in(f"/proc/{self.pid}/status", "VmRSS")

    def sent_mpps(self, seconds: float) -> float:
        return self.mpps("sent", seconds)

    def mpps(self, counter: str, seconds: float) -> float:
        """The rate of all directions together over the next `seconds`, by the network's own clock."""
        first = self.stats()
        time.sleep(seconds)
        last = self.stats()
        before, after = total(first, counter), total(last, counter)
        if before == 0:
            raise Failure("no frame had been sent when the timing began")
        return float((after - before) / (last["duration_s"] - first["duration_s"]) / 1e6)

    def finish(self) -> Document:
        """Stops the network, which must end with status 0, and returns its result."""
        self.ctl("stop")
        result: Document = json.loads(self.process.wait().checked().output)
        return result


@contextlib.contextmanager
def running(arguments: Command, timeout_s: int, cwd: Path | None = None) -> Iterator[Network]:
    """Yields when the network is ready, which is when `linksmith run` would start a user's command."""
    with Process([LINKSMITH, "run", *arguments, "--json"], timeout_s, grace_s=10, cwd=cwd) as process:
        # The interval is short because the labs part times this wait.
        process.wait_until(lambda: "running with seed" in process.errors(), "the network was ready", interval_s=0.005)
        yield Network(process)


def in_node(node: str, *command: Word) -> Command:
    return [LINKSMITH, "exec", node, "--", *command]


def total(result: Document, counter: str) -> int:
    """The sum of a counter over all directions."""
    return sum(int(direction[counter]) for direction in result["directions"])


def check_counters(result: Document, required: Collection[str], tolerated: Collection[str] = ()) -> None:
    """Fails unless each direction sent frames, has every `required` counter above 0, and dropped nothing else.

    A name is that of a counter or of a reason to drop. "rules" requires that every rule matched a frame.
    """
    for direction in result["directions"]:
        counters = {**direction, **direction["dropped"], "rules": all(rule["received"] for rule in direction["flows"])}
        drops = {reason for reason, count in direction["dropped"].items() if count}
        if drops - {*required, *tolerated} or not all(counters[name] for name in ("sent", *required)):
            raise Failure(f"the run did not do what was asked: {json.dumps(direction)[:1500]}")
