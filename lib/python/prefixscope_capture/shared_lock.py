"""The one lock of this package.

Problem: a call can end at any point of any thread, because the garbage collector closes a stream that was dropped half read, and
a signal handler may call `flush`. With two locks, or one that a thread cannot take twice, that could deadlock the agent.

Invariant: code that holds the lock waits for no other thread, except through the condition. So it starts no thread, does not use
the network, and gives no warning, since `logging` has locks of its own.
"""

import os
import threading


class _SharedLock:
    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        # Reentrant. It is notified when a call has been logged, when an upload is due, and when one has ended.
        self.condition = threading.Condition()


shared = _SharedLock()

# The thread that held the lock does not exist in a forked child.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=shared.renew)
