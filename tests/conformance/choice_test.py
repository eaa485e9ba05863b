"""The family that efda chooses for a feature that has none declared."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

from support.data import csv

LABELS = np.arange(3000) % 2
SOURCES = {
    "normal": lambda k: stats.norm(k),
    "bernoulli": lambda k: stats.bernoulli(0.3 + 0.3 * k),
    "poisson": lambda k: stats.poisson(2 + 3 * k),
    "negative_binomial": lambda k: stats.nbinom(2, 0.4 - 0.2 * k),
    "exponential": lambda k: stats.expon(scale=1 + k),
    "gamma": lambda k: stats.gamma(3, scale=1 + k),
    "lognormal": lambda k: stats.lognorm(1, scale=1 + k),
    "weibull": lambda k: stats.weibull_min(2, scale=1 + k),
}


def families(daemon):
    return {entry["name"]: entry["family"].split("(")[0] for entry in daemon.show()["features"]}


@pytest.mark.parametrize("estimate", ["shrunk", "mle"])
def test_each_sort_of_data_gets_its_own_family(daemon, estimate):
    random = np.random.default_rng(6)
    columns = {name: source(LABELS).rvs(random_state=random) for name, source in SOURCES.items()}
    daemon.efda("create", "default", "--kind", "efda", "--set", f"estimate={estimate}")
    daemon.efda(
        "learn", "-", stdin=csv(labels=LABELS, word=np.array(["u", "v"])[LABELS], **columns)
    )

    assert families(daemon) == {name: name for name in SOURCES} | {"word": "categorical"}


def test_the_family_widens_and_keeps_the_earlier_rows(daemon, fit, predict):
    values, labels = [0, 1, 1, 0, 0, 1], [0, 1, 0, 1, 0, 1]
    fit("efda", csv(labels=labels, x=values))
    assert families(daemon) == {"x": "bernoulli"}

    counts = SOURCES["poisson"](LABELS).rvs(random_state=7).tolist()
    for more, their_labels, wider in [
        (counts, LABELS.tolist(), "poisson"),
        ([-0.5], [0], "normal"),
    ]:
        daemon.efda("learn", "-", stdin=csv(labels=their_labels, x=more))
        values += more
        labels += their_labels
        assert families(daemon) == {"x": wider}

    samples = [np.array(values)[np.equal(labels, k)] for k in (0, 1)]
    grid = np.linspace(-1, 8, 7)
    scores = [np.log(len(x)) + stats.norm.logpdf(grid, *stats.norm.fit(x)) for x in samples]
    assert_allclose(predict(csv(x=grid), [0, 1]).T, softmax(scores, axis=0), atol=1e-4)
