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


def test_errors_are_reported_and_only_a_broken_thread_is_replaced():
    errors = Queue()
    worker = Worker(errors.put, lambda: None)
    first = worker.prepare(threading.current_thread).result()
    worker.start()
    try:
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
        assert worker.stop(timeout=10)


def test_it_is_busy_from_an_offer_until_it_says_that_the_job_is_done():
    release = threading.Event()
    busy_when_done = Queue()
    worker = Worker(lambda error: None, lambda: busy_when_done.put(worker.is_busy()))
    thread = worker.prepare(threading.current_thread).result()
    worker.start()
    try:
        assert not worker.is_busy()
        for job in (release.wait, lambda: release.wait() / 0):
            release.clear()
            worker.offer(job)
            for _ in range(10):
                assert worker.is_busy()
                time.sleep(0.002)
            release.set()
            assert busy_when_done.get(timeout=10) is False
    finally:
        release.set()
        assert worker.stop(timeout=10)
    thread.join(10)
    assert not thread.is_alive()
