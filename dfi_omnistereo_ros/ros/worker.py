"""The thread that runs the model."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

# Once oneDNN has lacked memory for a kernel, it fails with these words for as long as that thread lives.
_THREAD_BROKEN = "could not create a primitive"


class Worker:
    """Does the newest job, so a slow model never queues old frames. All of PyTorch must run here: a second thread
    would get its own OpenMP team, which slows both by a third."""

    def __init__(self, on_error: Callable[[Exception], None], on_done: Callable[[], None]):
        self._on_error = on_error
        self._on_done = on_done
        self._thread = ThreadPoolExecutor(1, "inference")
        self._task: Future = self._thread.submit(lambda: None)  # the last that the thread was given
        self._wake = threading.Condition()
        self._stopping = False
        self._working = False
        self._newest: Callable[[], None] | None = None

    def prepare[T](self, job: Callable[[], T]) -> Future[T]:
        """Only before `start`."""
        self._task = self._thread.submit(job)
        return self._task

    def start(self) -> None:
        self._task = self._thread.submit(self._work)

    def keep_running(self) -> None:
        """Call regularly after `start`: it replaces a thread that has ended."""
        if self._task.done():
            self._thread = ThreadPoolExecutor(1, "inference")
            self.start()

    def is_busy(self) -> bool:
        with self._wake:
            return self._working or self._newest is not None

    def offer(self, job: Callable[[], None]) -> bool:
        """Returns whether it replaced a job that was still waiting."""
        with self._wake:
            replaced = self._newest is not None
            self._newest = job
            self._wake.notify()
        return replaced

    def stop(self, timeout: float) -> bool:
        """Returns whether the work has ended."""
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self._thread.shutdown(wait=False)
        return bool(wait([self._task], timeout).done)

    def _work(self) -> None:
        while job := self._next_job():
            try:
                job()
            except Exception as error:  # out of memory, for one, must cost a frame and not the node
                self._on_error(error)
                if _THREAD_BROKEN in str(error):
                    return self._thread.shutdown(wait=False)
            finally:
                del job  # it holds two frames
                self._working = False
                self._on_done()

    def _next_job(self) -> Callable[[], None] | None:
        """Waits for one. None when it is time to stop."""
        with self._wake:
            self._wake.wait_for(lambda: self._newest or self._stopping)
            job = self._newest
            self._newest = None
            self._working = True
        return None if self._stopping else job
