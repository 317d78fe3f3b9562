"""Usage: python3 -m perf [--json] [ROUNDS] [PART...] [--rows WORD...]
       python3 -m perf clone [--json]
       python3 -m perf soak [SECONDS]

`./dev perf` and `./dev soak` first build what these need. --rows picks the pipeline's rows by their words.
The exit status is 1 if a target is missed, 2 for a wrong part, and 3 if a figure could not be measured.
"""
import functools
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterator

from . import bench, clone, fq_codel, labs, limits, matrix, pipeline, run, shadow, soak, timing, verify
from .process import Failure, attempt
from .table import Table, print_json, progress
from .workspace import scratch_folder

TARGET_MISSED, BAD_USAGE, COULD_NOT_RUN = 1, 2, 3

# Measures so many rounds, and yields each table as soon as it is complete.
Part = Callable[[int], Iterator[Table]]
PARTS: dict[str, Part] = {
    "pipeline": pipeline.tables, "run": run.tables, "timing": timing.tables, "labs": labs.tables,
    "verify": verify.tables, "bench": bench.tables, "matrix": matrix.tables, "shadow": shadow.tables,
    "limits": limits.tables, "fq_codel": fq_codel.tables,
}


class UsageError(Exception):
    pass


def is_count(word: str) -> bool:
    return re.fullmatch("[1-9][0-9]*", word) is not None


def in_scratch_folder(work: Callable[[], int]) -> int:
    """Returns the work's exit status. If it fails, says why, so that the next part can still run."""
    try:
        if attempt(["taskset", "-c", 1, "true"]).status != 0:
            raise Failure("testpmd needs CPUs 0 and 1")
        with scratch_folder():
            return work()
    except Failure as failure:
        progress(str(failure))
    except Exception:  # Python's own status would be 1, which means a missed target
        traceback.print_exc()
    return COULD_NOT_RUN


def run_parts(parts: list[Part], rounds: int, as_json: bool) -> int:
    """Returns the status of the last part that did not succeed."""
    tables = []

    def run_part(part: Part) -> int:
        status = 0
        for table in part(rounds):
            tables.append(table)
            if not as_json:
                print(table.as_text(), flush=True)
            if table.misses_a_target():
                status = TARGET_MISSED
        return status

    status = 0
    for part in parts:
        status = in_scratch_folder(functools.partial(run_part, part)) or status
    if as_json:
        print_json(tables=tables)
    return status


def benchmarks_command(words: list[str], as_json: bool) -> int:
    rounds = words.pop(0) if words and words[0][:1].isdigit() else "5"
    parts = dict(PARTS)
    if "--rows" in words:
        words, picks = words[:words.index("--rows")], words[words.index("--rows") + 1:]
        if "pipeline" not in words or not picks:
            raise UsageError("--rows picks rows of the pipeline, as in 'pipeline --rows jitter rules'")
        parts["pipeline"] = functools.partial(pipeline.tables, picks=picks)
    for word in words:
        if word not in parts:
            raise UsageError(f"'{word}' is not a part of the benchmarks; they are {', '.join(parts)}")
    if not is_count(rounds):
        progress(f"the number of rounds must be a whole number above 0, not '{rounds}'")
        return COULD_NOT_RUN
    return run_parts([parts[name] for name in words or parts], int(rounds), as_json)


def clone_command(words: list[str], as_json: bool) -> int:
    for word in words:
        if word != "clone":
            raise UsageError(f"'clone' runs once and by itself, so it does not take '{word}'")
    return in_scratch_folder(lambda: clone.main(as_json))


def soak_command(words: list[str]) -> int:
    length = " ".join(words) or "1200"
    # The first quarter is the warm-up, and memory takes over a minute to settle.
    if not is_count(length) or int(length) < 300:
        raise UsageError(f"the soak's time is a whole number of seconds, and at least 300, not '{length}'")
    return in_scratch_folder(lambda: soak.main(int(length)))


def main(arguments: list[str]) -> int:
    # An exception leaves every `with` block, which stops the programs and removes the scratch folder.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    # An ordinary user's PATH lacks ethtool and nft.
    os.environ["PATH"] += ":/usr/sbin"
    as_json = "--json" in arguments
    words = [word for word in arguments if word != "--json"]
    try:
        if arguments[:1] == ["soak"]:
            return soak_command(arguments[1:])
        return clone_command(words, as_json) if "clone" in words else benchmarks_command(words, as_json)
    except UsageError as error:
        progress(str(error))
        return BAD_USAGE


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
