"""Peak memory."""

import threading
import time

import psutil


class PeakMemory:
    """The highest resident size of a process, looked at twenty times a second."""

    def __init__(self, pid: int | None = None) -> None:
        self.gigabytes = 0.0
        threading.Thread(target=self._watch, args=(psutil.Process(pid),), daemon=True).start()

    def _watch(self, process: psutil.Process) -> None:
        try:
            while True:
                self.gigabytes = max(self.gigabytes, process.memory_info().rss / 1e9)
                time.sleep(0.05)
        except psutil.NoSuchProcess:
            return
