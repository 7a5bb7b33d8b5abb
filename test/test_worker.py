import threading
import time
from queue import Queue

from dfi_omnistereo_ros.ros.worker import Worker


def thread_of_next_job(worker):
    threads = Queue()
    worker.offer(lambda: threads.put(threading.current_thread()))
    for _ in range(1000):
        worker.keep_running()
        if not threads.empty():
            return threads.get()
        time.sleep(0.01)
    raise AssertionError("the job was never done")


def test_errors_are_reported_and_only_a_spoilt_thread_is_replaced():
    errors = Queue()
    worker = Worker(errors.put)
    try:
        first = worker.prepare(threading.current_thread)
        assert thread_of_next_job(worker) is first
        for error, kept in ((MemoryError(), True), (RuntimeError("could not create a primitive"), False)):

            def fail(error=error):
                raise error

            worker.offer(fail)
            assert errors.get(timeout=10) is error
            assert (thread_of_next_job(worker) is first) == kept
        first.join(10)
        assert not first.is_alive()
    finally:
        assert worker.stop(patience=10)
