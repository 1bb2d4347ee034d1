"""Catches the signals that ask pylit to stop, so that it can first end its tests and write its reports."""

import signal
from typing import Any, Self


class Interrupts:
    """Inside a `with` block, Ctrl-C, SIGTERM and SIGHUP only set `received`. The caller checks that between steps."""

    def __init__(self) -> None:
        self.received = 0  # the first signal that came
        self._previous_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        signals = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup it stays ignored
            signals.append(signal.SIGHUP)
        try:
            for number in signals:
                self._previous_handlers[number] = signal.signal(number, self.note)
        except ValueError:  # only the main thread may set a handler
            pass
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def note(self, number: int, _frame: object = None) -> None:
        self.received = self.received or number


class RaisingInterrupts(Interrupts):
    """Raises `KeyboardInterrupt` for each of the signals, so that `finally` blocks run after a SIGTERM too.

    It is for the time before the tests start, when there is no loop that would check `received`.
    """

    def note(self, number: int, _frame: object = None) -> None:
        super().note(number)
        raise KeyboardInterrupt
