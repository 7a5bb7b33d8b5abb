"""The thread that runs the model."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
# Once oneDNN has lacked memory for a kernel, it fails with these words for as long as that thread lives.
_THREAD_SPOILT = "could not create a primitive"


class Worker:
    """Does the newest job, so a slow model never queues old frames. All of PyTorch must run here: a second thread
    would get its own OpenMP team, which slows both by a third."""

    def __init__(self, on_error: Callable[[Exception], None], on_done: Callable[[], None]):
        self._on_error, self._on_done, self._thread = on_error, on_done, ThreadPoolExecutor(1, "inference")
        self._wake, self._stopping, self._working = threading.Condition(), False, False
        self._newest: Callable[[], None] | None = None

    def prepare(self, job: Callable[[], T]) -> T:
        """Waits for the result. Only before `start`."""
        return self._thread.submit(job).result()

    def start(self) -> None:
        self._loop = self._thread.submit(self._work)

    def keep_running(self) -> None:
        """Call regularly: it replaces a thread that has ended."""
        if self._loop.done():
            self._thread = ThreadPoolExecutor(1, "inference")
            self.start()

    def is_busy(self) -> bool:
        with self._wake:
            return self._working or self._newest is not None

    def offer(self, job: Callable[[], None]) -> bool:
        """Returns whether it replaced a job that was still waiting."""
        with self._wake:
            replaced, self._newest = self._newest, job
            self._wake.notify()
        return replaced is not None

    def stop(self, patience: float) -> bool:
        """Returns whether the work has ended."""
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self._thread.shutdown(wait=False)
        return bool(wait([self._loop], patience).done)

    def _work(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._newest or self._stopping)
                job, self._newest, self._working = self._newest, None, True
            if self._stopping or job is None:
                return
            try:
                job()
            except Exception as error:  # out of memory, for one, must cost a frame and not the node
                self._on_error(error)
                if _THREAD_SPOILT in str(error):
                    return self._thread.shutdown(wait=False)
            finally:
                job, self._working = None, False  # a job holds two frames
                self._on_done()
