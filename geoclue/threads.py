"""Work spread over the cores that this process may use."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from pathlib import Path
from threading import Condition, Lock, RLock
from typing import Any

_BATCH_ITEMS, _BATCH_SECONDS = 64, 1.0
_QUICK_RUN, _QUICK_SECONDS = 16, 0.001
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@cache
def allowed_cores() -> int:
    """Cores left by the affinity mask and a container's quota, often far below the host's."""
    cores = os.process_cpu_count() or 1
    if os.access(_CONTAINER_QUOTA, os.R_OK):
        quota, period = _CONTAINER_QUOTA.read_text().split()
        if quota != "max":
            cores = min(cores, math.ceil(int(quota) / int(period)))
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))  # Set by torchrun.


def helpers(count: int) -> ThreadPoolExecutor:
    """Threads that share the caller's context, and so report to its listener."""
    context = copy_context()
    return ThreadPoolExecutor(count, initializer=lambda: [v.set(context[v]) for v in context])


class once[Result]:
    """A `cached_property` for slow work: a second thread waits for the first."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, _: object = None) -> Result:
        if owner is None:
            return self  # type: ignore[return-value]
        name, known = self._compute.__name__, vars(owner)
        with known.setdefault(f"{name} lock", Lock()):
            if name not in known:
                known[name] = self._compute(owner)
        return known[name]  # type: ignore[no-any-return]


class Budget:
    """An amount that threads share. One that needs more than is left waits for it."""

    def __init__(self, total: int) -> None:
        self._total, self._left, self._changed = total, total, Condition()

    @contextmanager
    def taking(self, amount: int) -> Iterator[None]:
        amount = min(amount, self._total)
        with self._changed:
            self._changed.wait_for(lambda: self._left >= amount)
            self._left -= amount
        try:
            yield
        finally:
            with self._changed:
                self._left += amount
                self._changed.notify_all()


def map_in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`, on one thread a core, reading only a little ahead so that memory stays flat.

    A run of quick items, such as cached photos, stays on this thread: handing over costs more.
    """
    pending: deque[Future[Result]] = deque()
    pool, quick_run = helpers(allowed_cores()), 0

    def timed(item: Item) -> Result:
        nonlocal quick_run
        started = time.thread_time()
        result = work(item)
        quick_run = quick_run + 1 if time.thread_time() - started < _QUICK_SECONDS else 0
        return result

    try:
        for item in items:
            if quick_run >= _QUICK_RUN:
                while pending:
                    yield pending.popleft().result()
                yield timed(item)
                continue
            pending.append(pool.submit(timed, item))
            if len(pending) >= 3 * allowed_cores():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_timely_batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Batches for speed, cut short when items come slowly so that results keep flowing."""
    batch: list[Item] = []
    started = time.monotonic()
    for item in items:
        batch.append(item)
        if len(batch) == _BATCH_ITEMS or time.monotonic() - started > _BATCH_SECONDS:
            yield batch
            batch, started = [], time.monotonic()
    if batch:
        yield batch


def ahead[Item, Result](
    work: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
) -> Iterator[Result]:
    """Like `map`, but while the caller uses one result, another thread works on the next.

    That is only for full batches: one that was cut short has waited long enough.
    """
    with helpers(1) as pool:
        pending: deque[Future[Result]] = deque()
        for batch in batches:
            pending.append(pool.submit(work, batch))
            while len(pending) > (len(batch) == _BATCH_ITEMS):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


_blas_turn, _blas_limit, _blas_users = RLock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """numpy's idle BLAS threads spin, on cores that the inference streams need.

    The limit is the whole process's, so the last call that overlaps lifts it.
    """
    from threadpoolctl import threadpool_limits

    global _blas_users
    with _blas_turn:
        if not _blas_users:
            _blas_limit.enter_context(threadpool_limits(1, "blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_turn:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
