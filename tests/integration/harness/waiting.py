"""Waiting for a condition, never for a time."""

import os
import time

DEADLINE = float(os.environ.get("CULVERT_TEST_DEADLINE", "90"))


def wait_until(probe, what="the condition", timeout=DEADLINE):
    """Returns the first true result of `probe()`. `what` is text, or a function that gives it."""
    end = time.monotonic() + timeout
    pause = 0.01
    while not (result := probe()):
        if time.monotonic() > end:
            raise AssertionError(f"waited {timeout:g} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


def wait_equal(probe, want, timeout=DEADLINE):
    """Waits until `probe()` equals `want`. A failure shows what it gives instead."""
    wait_until(lambda: probe() == want, lambda: f"{want!r:.2000}, got {probe()!r:.2000}", timeout)
