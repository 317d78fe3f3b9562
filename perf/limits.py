"""Measures how inputs past a limit are refused, how time and memory grow below it, and a replay of 10 GB.

docs/limits.md gives the method.
"""
from collections.abc import Iterator

from . import large_inputs, rows
from .measurements import Cost, Scaling
from .process import with_peak_memory
from .table import Table, each_round, summarise
from .workspace import LINKSMITH

ADDRESS_SPACE_BYTES = 1 << 30
BAD_INPUT = 2  # linksmith's exit status
SMALLER_SIZE, LARGER_SIZE = 1000, 10_000
SMALLER_PIPE_MB, LARGER_PIPE_MB = 100, 10_000


def cost_of(arguments: str, *, status: int = 0, says: str = "", piped: Iterator[bytes] | None = None) -> Cost:
    """Of a linksmith command that must end with `status`, and have `says` in its message."""
    outcome, peak_mib = with_peak_memory(["prlimit", f"--as={ADDRESS_SPACE_BYTES}", LINKSMITH, *arguments.split()],
                                         timeout_s=300, piped=piped)
    if outcome.status != status:
        raise outcome.failure(f"did not end with status {status}")
    if says not in outcome.errors:
        raise outcome.failure(f"did not say '{says}'")
    return Cost(outcome.seconds, peak_mib)


def refusals(rounds: int) -> Table:
    large_inputs.write_past_limits()
    measured = [{refusal: cost_of(refusal.command, status=BAD_INPUT, says=refusal.says) for refusal in rows.REFUSALS}
                for _ in each_round("refusals", rounds)]
    return Table(f"Refusals, with 1 GiB of address space; {rounds} rounds", rounds,
                 [line for refusal in rows.REFUSALS
                  for line in summarise(refusal.rows(), [costs[refusal] for costs in measured])])


def growths(rounds: int) -> Table:
    large_inputs.write_of_size(SMALLER_SIZE)
    large_inputs.write_of_size(LARGER_SIZE)
    measured = [{growth: Scaling(smaller=cost_of(growth.command.format(size=SMALLER_SIZE)),
                                 larger=cost_of(growth.command.format(size=LARGER_SIZE))) for growth in rows.GROWTHS}
                for _ in each_round("growth", rounds)]
    return Table(f"Ten times the size, as a factor; {rounds} rounds", rounds,
                 [line for growth in rows.GROWTHS
                  for line in summarise(growth.rows(), [scalings[growth] for scalings in measured])])


def piped_replay() -> Table:
    replay = "replay --in - --out /dev/null --rate 1Gbit --delay 20ms --loss 1%"
    scaling = Scaling(smaller=cost_of(replay, piped=large_inputs.capture(SMALLER_PIPE_MB)),
                      larger=cost_of(replay, piped=large_inputs.capture(LARGER_PIPE_MB)))
    return Table("A replay from a pipe, through 1 Gbit/s and 20 ms", 1, summarise(rows.PIPED_REPLAY, [scaling]))


def tables(rounds: int) -> Iterator[Table]:
    yield refusals(rounds)
    yield growths(rounds)
    yield piped_replay()
