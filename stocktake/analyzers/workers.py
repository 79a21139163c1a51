"""Running a pure function over batches of work, in several processes where that pays.

The workers are plain child processes that end when their input does. A `multiprocessing` pool would start a
further process to track its semaphores, and that one complains on the user's terminal after any kill.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
lazy from concurrent.futures import ThreadPoolExecutor
lazy from queue import SimpleQueue

_MOST_WORKERS = 8
# Starting a worker costs about as much as reading two batches.
_BATCHES_PER_WORKER = 3
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as workers; workers.serve()"


@contextmanager
def running[Batch, Result](
    function: Callable[[Batch], Result], batches: Sequence[Batch], *, aside: bool = False
) -> Iterator[Iterator[Result]]:
    """Starts the work, and gives its results in order. What no worker does is done in this process.

    With `aside`, the caller has other work to do first, so even a single worker pays.
    """
    processors = os.process_cpu_count() or 1
    count = min(processors, _MOST_WORKERS, len(batches) // _BATCHES_PER_WORKER)
    if count < 2:
        count = int(aside and processors > 1)
    results: Iterable[Result] = ()
    with ExitStack() as stack:
        with suppress(OSError):  # none can be started here
            results = stack.enter_context(_in_workers(function, batches, count)) if count else ()
        yield _completed(results, function, batches)


def _completed[Batch, Result](
    results: Iterable[Result], function: Callable[[Batch], Result], batches: Sequence[Batch]
) -> Iterator[Result]:
    done = 0
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # a worker died
        for result in results:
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


@contextmanager
def _in_workers[Batch, Result](
    function: Callable[[Batch], Result], batches: Sequence[Batch], count: int
) -> Iterator[Iterator[Result]]:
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
        yield threads.map(hand_over, batches)
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.communicate()
