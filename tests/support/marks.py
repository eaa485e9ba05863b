import pytest

# For a test of the Python package that also runs the command line, or starts a second client.
needs_daemon = pytest.mark.parametrize("client", ["daemon"], indirect=True)
