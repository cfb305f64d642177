import threading
import time

from geoclue.threads import map_in_order


def test_quick_items_stay_on_the_calling_thread_until_slow_ones_come(monkeypatch):
    clock = threading.local()
    monkeypatch.setattr(time, "thread_time", lambda: getattr(clock, "seconds", 0))

    def work(number):
        clock.seconds = time.thread_time() + (number >= 1000)
        return number, threading.current_thread()

    numbers, threads = zip(*map_in_order(work, range(1100)), strict=True)
    assert numbers == tuple(range(1100))
    assert threads[999] is threading.current_thread() and threads[999] not in threads[1001:]
