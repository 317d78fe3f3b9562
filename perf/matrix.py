"""Times the matrix of the shipped conditions, a swarm of 1000 peers, and the merge of ten million records."""
import json
import random
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from . import rows
from .measurements import Cost, MatrixRound, MatrixRun
from .process import Failure, attempt, output_of, with_peak_memory
from .table import Table, each_round, summarise
from .workspace import BUILD, LINKSMITH, Document, write_yaml

OUT = Path("out")
RECORDS = Path("records")
RECORDS_PER_PROGRAM = 1_250_000
RECORDING_PROGRAMS = 8  # a server and a client in each of four cells
SWARM_PEERS = 1000

IPERF3_PLAN = {"server": ["iperf3", "-s", "-1"], "client": ["iperf3", "-c", "{server}", "-n", "1M", "-C", "bbr"]}


def exchange_plan(up_bytes: int, down_bytes: int) -> Document:
    server = [str(BUILD / "exchange"), "{port}", up_bytes, down_bytes]
    return {"server": server, "client": [*server, "{server}"]}


def write_records() -> None:
    """Their times are in no order."""
    draw = random.Random(1).random
    with RECORDS.open("w") as file:
        file.writelines(f"{100 * draw():.6f} peer{i % 100} channel{i % 1000} {'data' if i % 3 else 'ack'} bin={i} "
                        f"size=1024 cwnd={int(100 * draw())} rtt={draw():.4f} hash=9f86d081884c7d65\n"
                        for i in range(RECORDS_PER_PROGRAM))


def run_matrix(plan: Document, seed: int) -> MatrixRun:
    """The time is from the command line to the written report."""
    shutil.rmtree(OUT, ignore_errors=True)
    outcome, peak_mib = with_peak_memory(
        [LINKSMITH, "matrix", write_yaml("plan.yaml", plan), "--seed", seed, "--out", OUT], timeout_s=400, grace_s=20)
    # A cell that does not pass makes the exit status 1, and is counted below.
    results = OUT / "results.json"
    if not results.exists():
        raise outcome.failure()
    runs = [run for cell in json.loads(results.read_text())["cells"] for run in cell["runs"]]
    return MatrixRun(Cost(outcome.seconds, peak_mib), not_passed=sum(run["verdict"] != "pass" for run in runs),
                     repeated=sum(run["attempts"] > 1 for run in runs))


def run_swarm(neighbours: int, seed: int) -> MatrixRun:
    """Each peer calls so many others, and is called by as many."""
    swarm = run_matrix({"shape": "swarm", "peers": SWARM_PEERS, "neighbours": neighbours,
                        **exchange_plan(10_000, 10_000)}, seed)
    # The kernel takes a while to free the namespaces.
    time.sleep(10)
    return swarm


def merge_records(seed: int) -> MatrixRun:
    hand_in = ["ln", "-s", str(RECORDS.absolute()), "{records}"]
    merge = run_matrix({"conditions": {"a": {}, "b": {}}, "server": hand_in, "client": hand_in}, seed)
    log = OUT / "events.log"
    if attempt(["grep", "--count", " channel", log]).output.strip() != str(RECORDING_PROGRAMS * RECORDS_PER_PROGRAM):
        raise Failure("the merged log lacks records")
    if attempt(["sort", "--check", "--stable", "--key=1,1", log]).status != 0:
        raise Failure("the merged log is out of order")
    return merge


def measure_round(seed: int) -> MatrixRound:
    return MatrixRound(pairs=run_matrix(exchange_plan(1, 1_000_000), seed), iperf3=run_matrix(IPERF3_PLAN, seed),
                       swarm=run_swarm(4, seed), double_swarm=run_swarm(8, seed), records=merge_records(seed))


def tables(rounds: int) -> Iterator[Table]:
    output_of(["ninja", "-C", BUILD, "exchange"], timeout_s=600)
    write_records()
    measured = [measure_round(seed=100 * number) for number in each_round("matrix", rounds)]
    yield Table(f"Matrix; {rounds} rounds", rounds, summarise(rows.MATRIX, measured))
