"""Signals that ask a run to stop are noted, so that it can end its tests and write its reports first."""

import signal
from typing import Any, Self


class Interrupts:
    def __init__(self) -> None:
        self.received = 0
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        wanted = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            wanted.append(signal.SIGHUP)
        try:
            for number in wanted:
                self._previous[number] = signal.signal(number, self.note)
        except ValueError:  # only the main thread hears signals
            pass
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def note(self, number: int, _frame: object = None) -> None:
        self.received = self.received or number


class RaisingInterrupts(Interrupts):
    """For the time before tests start: SIGTERM and SIGHUP unwind as Ctrl-C does, so that what was started is ended."""

    def note(self, number: int, _frame: object = None) -> None:
        super().note(number)
        raise KeyboardInterrupt
