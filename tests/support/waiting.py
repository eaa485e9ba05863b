"""Waiting for a condition. The time limit only ends a test that would hang."""

import time

PATIENCE_SECONDS = 120


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value
