"""Runs programs. Each has a timeout, and is killed if it does not end when asked."""
import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Word = str | int | Path
Command = Sequence[Word]

TIMED_OUT = 124  # the exit status of timeout(1)


class Failure(Exception):
    """A figure could not be measured. The part ends with status 3."""


@dataclass(frozen=True)
class Outcome:
    command: str
    status: int
    output: str
    errors: str
    seconds: float

    def failure(self, problem: str = "failed") -> Failure:
        ending = "it timed out" if self.status == TIMED_OUT else f"status {self.status}"
        return Failure(f"`{self.command}` {problem} ({ending}): {self.errors[-2000:].strip()}")

    def checked(self) -> "Outcome":
        if self.status != 0:
            raise self.failure()
        return self


def _written_to(file: IO[bytes]) -> str:
    # The program shares the file's offset, so reading must not move it.
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


class Process:
    """A program in the background. Leaving the `with` block stops it.

    It runs under timeout(1), so the limit holds even if Python is killed. At the limit, or when it is stopped, its
    process group gets SIGINT, and SIGKILL after `grace_s`.
    """

    def __init__(self, command: Command, timeout_s: int, *, grace_s: int = 5, cwd: Path | None = None,
                 piped_input: bool = False, keep_output: bool = True) -> None:
        self._words = [str(word) for word in command]
        self._output = tempfile.TemporaryFile()
        self._errors = tempfile.TemporaryFile()
        self._began = time.monotonic()
        self._child = subprocess.Popen(
            ["timeout", "--signal", "INT", "--kill-after", str(grace_s), str(timeout_s), *self._words], cwd=cwd,
            stdin=subprocess.PIPE if piped_input else subprocess.DEVNULL,
            stdout=self._output if keep_output else subprocess.DEVNULL, stderr=self._errors)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._output, self._errors:
            self.stop()

    def output(self) -> str:
        return _written_to(self._output)

    def errors(self) -> str:
        return _written_to(self._errors)

    def feed(self, chunks: Iterable[bytes]) -> None:
        """Writes the whole standard input. If the program ends early, its outcome says why."""
        assert self._child.stdin is not None, "the process needs piped_input"
        with contextlib.suppress(BrokenPipeError), self._child.stdin as pipe:
            pipe.writelines(chunks)

    def signal_group(self, number: int) -> None:
        """For SIGSTOP, SIGCONT and SIGKILL, which timeout(1) cannot pass on."""
        if self._child.poll() is None:
            os.killpg(self._child.pid, number)

    def wait_until(self, is_done: Callable[[], bool], awaited: str, interval_s: float = 0.05) -> None:
        """Fails if the program ends first, so its timeout bounds the wait. `awaited` completes "ended before"."""
        while not is_done():
            if self._child.poll() is not None and not is_done():
                raise self.wait().failure(f"ended before {awaited}")
            time.sleep(interval_s)

    def wait(self) -> Outcome:
        status = self._child.wait()
        seconds = time.monotonic() - self._began
        return Outcome(shlex.join(self._words), status, self.output(), self.errors(), seconds)

    def stop(self) -> Outcome:
        self._child.send_signal(signal.SIGINT)
        return self.wait()


def attempt(command: Command, timeout_s: int = 60) -> Outcome:
    """Runs a program to its end, whatever its exit status."""
    with Process(command, timeout_s) as process:
        return process.wait()


def output_of(command: Command, timeout_s: int = 60) -> str:
    """Runs a program that must succeed."""
    return attempt(command, timeout_s).checked().output


def with_peak_memory(command: Command, timeout_s: int, *, grace_s: int = 5,
                     piped: Iterator[bytes] | None = None) -> tuple[Outcome, float]:
    """Runs a program and discards its output. Also returns the peak resident MiB of its largest process.

    GNU time measures that, because the rusage of Python's own child would include Python's memory.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        with Process(["time", "--quiet", "--format=%M", f"--output={report.name}", *command], timeout_s,
                     grace_s=grace_s, piped_input=piped is not None, keep_output=False) as process:
            if piped is not None:
                process.feed(piped)
            outcome = process.wait()
        kibibytes = report.read()
    if not kibibytes:
        raise outcome.failure()
    return outcome, int(kibibytes) / 1024


def kibibytes_in(proc_file: str, field: str) -> int:
    """Reads a line such as "VmRSS: 1234 kB"."""
    lines = Path(proc_file).read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))
