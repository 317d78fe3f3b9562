"""dpdk-testpmd, whose rate is the floor with which linksmith's is compared."""
import re
import statistics
from collections.abc import Sequence

from .process import Process

SAMPLES = 3


def start(devices: Sequence[str], mode: str, *, name: str = "floor", forwarding_cpu: int = 1, mbufs: int = 8192,
          stats_period_s: int = 1) -> Process:
    """The rest of the command line is fixed, since other settings slow testpmd."""
    return Process(["stdbuf", "-oL", "dpdk-testpmd", "--no-pci", "--no-huge", "-m", 1024, "--no-shconf",
                    "--file-prefix", name, "--lcores", f"0@0,1@{forwarding_cpu}",
                    *(f"--vdev={device}" for device in devices),
                    "--", f"--total-num-mbufs={mbufs}", "--stats-period", stats_period_s, f"--forward-mode={mode}"],
                   timeout_s=60)


def sample_and_stop(testpmd: Process, port_count: int, counter: str = "Tx-pps") -> float:
    """The median of three one-second samples, in Mpps over all ports."""
    def samples() -> list[int]:
        rates = [int(rate) for rate in re.findall(rf"{counter}: +(\d+)\s", testpmd.output())]
        sums = [sum(rates[end - port_count:end]) for end in range(port_count, len(rates) + 1, port_count)]
        # The first samples are 0, and the next may cover only part of a second.
        return [pps for pps in sums if pps > 0][1:]

    testpmd.wait_until(lambda: len(samples()) >= SAMPLES, f"it gave {SAMPLES} samples", interval_s=0.5)
    testpmd.stop()
    return statistics.median(samples()[:SAMPLES]) / 1e6


def mpps(devices: Sequence[str], mode: str) -> float:
    """The rate that testpmd sends, or in the mode rxonly receives."""
    with start(devices, mode) as testpmd:
        return sample_and_stop(testpmd, len(devices), "Rx-pps" if mode == "rxonly" else "Tx-pps")
