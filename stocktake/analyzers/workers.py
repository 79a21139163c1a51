"""Running a pure function over batches of work, in several processes where that pays.

The workers are plain child processes that end when their input does. A `multiprocessing` pool would start a
further process to track its semaphores, and that one complains on the user's terminal after any kill.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
lazy from concurrent.futures import ThreadPoolExecutor
lazy from queue import SimpleQueue

_MOST_WORKERS = 8
# Starting a worker costs about as much as reading two batches.
_BATCHES_PER_WORKER = 3
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as workers; workers.serve()"


def run_batches[Batch, Result](
    function: Callable[[Batch], Result], batches: Sequence[Batch]
) -> Generator[Result]:
    """The results, in order. What the workers cannot finish is done in this process."""
    done = 0
    workers = min(os.process_cpu_count() or 1, _MOST_WORKERS, len(batches) // _BATCHES_PER_WORKER)
    if workers > 1:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # one died, or none can be started here
            for result in _in_workers(function, batches, workers):
                done += 1
                yield result
    yield from map(function, batches[done:])


def serve() -> None:
    """A worker's life."""
    gc.disable()  # once for each batch is enough
    while True:
        function, batch = pickle.load(sys.stdin.buffer)
        pickle.dump(function(batch), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        gc.collect(0)


def _in_workers[Batch, Result](
    function: Callable[[Batch], Result], batches: Sequence[Batch], count: int
) -> Iterator[Result]:
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def hand_over(batch: Batch) -> Result:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((function, batch), worker.stdin)
            worker.stdin.flush()
            result: Result = pickle.load(worker.stdout)
            return result
        finally:
            idle.put(worker)

    # -P, or the worker would import the current folder's own `pickle.py`.
    command = [sys.executable, "-P", "-c", _START, *sys.path]
    pipe, workers, threads = subprocess.PIPE, [], ThreadPoolExecutor(count)
    try:
        for _ in range(count):
            workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL))
            idle.put(workers[-1])
        yield from threads.map(hand_over, batches)
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.communicate()
