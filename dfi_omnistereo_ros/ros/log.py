"""Warnings in the ROS log."""

import logging
import time
from typing import Any

_REPEAT_SECONDS = 5.0


class WarningLog(logging.Handler):
    """Logs each kind of warning at most every few seconds. As a handler, it takes the library's warnings too."""

    def __init__(self, logger: Any):
        super().__init__(logging.WARNING)
        self._logger = logger
        self._logged: dict[str, float] = {}  # when each kind was last logged
        self._notice = ""
        self._notice_time = -float("inf")

    def warn(self, text: str) -> None:
        kind = "".join(filter(str.isalpha, text))  # a changing figure does not make it another kind
        now = time.monotonic()
        self._logged = {other: when for other, when in list(self._logged.items()) if now - when < _REPEAT_SECONDS}
        if kind not in self._logged:
            self._logged[kind] = now
            self._logger.warning(text)

    def emit(self, record: logging.LogRecord) -> None:
        self._notice = record.getMessage()
        self._notice_time = time.monotonic()
        self.warn(self._notice)

    def notices(self, seconds: float) -> list[str]:
        """The library's last warning, if it is no older than this."""
        return [self._notice] if time.monotonic() - self._notice_time < seconds else []
