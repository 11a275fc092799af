"""Work on spare cores."""

import time
from concurrent.futures import CancelledError
from contextlib import closing
from functools import partial
from threading import Event

import pytest

from cosim.session import Backlog, Session, stop_if_cancelled


@pytest.mark.parametrize("jobs", [1, 2, 4])
def test_a_backlog_leaves_the_caller_a_core_and_keeps_its_order(jobs):
    started, release = [], Event()

    def work(number):
        started.append(number)
        release.wait(30)
        return number

    with closing(Backlog(Session(jobs))) as backlog:
        for number in range(6):
            backlog.add(partial(work, number))
        deadline = time.monotonic() + 30
        while len(started) < jobs - 1 and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.05)
        assert len(started) == jobs - 1
        release.set()
        assert backlog.finish("Working") == list(range(6))


def test_an_error_in_a_backlog_reaches_the_caller():
    with closing(Backlog(Session(2))) as backlog, pytest.raises(ZeroDivisionError):
        backlog.add(lambda: 1 / 0)
        backlog.finish("Working")


def test_closing_a_backlog_stops_its_work():
    running, stopped, late = Event(), Event(), Event()

    def endless():
        running.set()
        try:
            for _ in range(3000):
                stop_if_cancelled()
                time.sleep(0.01)
        except CancelledError:
            stopped.set()

    with closing(Backlog(Session(2))) as backlog:
        backlog.add(endless)
        assert running.wait(30)
        backlog.add(late.set)
    assert stopped.wait(30)
    assert not late.wait(0.1)
