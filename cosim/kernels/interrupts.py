"""Ctrl-C waits for the end of a step of Numba's compiler, whose callbacks from C would swallow it."""

import signal
import threading
from typing import Any

from numba.core import event


class _HeldInterrupt(event.Listener):
    def __init__(self) -> None:
        self.depth, self.pending = 0, False
        self.handler: Any = None

    def on_start(self, _: object) -> None:
        if threading.current_thread() is threading.main_thread():
            self.depth += 1
            if self.depth == 1:
                self.handler = signal.getsignal(signal.SIGINT)
                self._install(self._note)

    def on_end(self, _: object) -> None:
        if threading.current_thread() is threading.main_thread():
            self.depth -= 1
            if self.depth == 0:
                self._install(self.handler)
            if self.pending:
                self.pending = False
                self.handler(signal.SIGINT, None)

    def _install(self, handler: Any) -> None:
        if callable(self.handler):  # Otherwise Python does not handle the signal.
            signal.signal(signal.SIGINT, handler)

    def _note(self, *_: object) -> None:
        self.pending = True


def hold_interrupts_while_compiling() -> None:
    event.register("numba:compiler_lock", _HeldInterrupt())
