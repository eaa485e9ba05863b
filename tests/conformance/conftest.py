import numpy as np
import pytest

from support.data import posterior_matrix


@pytest.fixture
def fit(daemon):
    """Teaches the default model a CSV text, with estimate=mle. Returns `show --json`."""

    def fit(kind, text, *options, learn_options=()):
        daemon.efda("create", "default", "--kind", kind, "--set", "estimate=mle", *options)
        daemon.efda("learn", "-", *learn_options, stdin=text)
        return daemon.show()

    return fit


@pytest.fixture
def predict(efda):
    """The probabilities for a CSV text, with a column for each of `classes`."""
    return lambda text, classes: posterior_matrix(
        efda("predict", "-", "--json", stdin=text).json_lines, classes
    )


@pytest.fixture
def project(efda):
    """Fisher's coordinates for a CSV text."""
    return lambda text: np.array(
        [row["coordinates"] for row in efda("project", "-", "--json", stdin=text).json_lines]
    )
