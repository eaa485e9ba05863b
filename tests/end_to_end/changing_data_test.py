"""Missing values, new features, and classes that come, go and change their names."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal

from support.data import blobs, clouds, csv, event_ids, posterior_matrix, settings, table
from support.fits import assert_is_fit_of, class_weights
from support.kinds import KINDS

NUMBERS, LABELS = clouds(400, classes=4)
IDS = event_ids(400)


@pytest.fixture
def learned(daemon):
    daemon.efda("create", "default", "--kind", "lda", *settings("estimate=mle"))
    daemon.efda("learn", "-", stdin=csv(NUMBERS, LABELS, id=IDS))
    return daemon


def normal_posteriors(numbers, priors, means, covariance):
    """Each row is scored on the features that it has."""
    scores = np.tile(np.log(priors), (len(numbers), 1))
    for rows, has in patterns(numbers):
        for k, mean in enumerate(means if has.any() else []):
            marginal = multivariate_normal(mean[has], covariance[np.ix_(has, has)])
            scores[rows, k] += marginal.logpdf(numbers[np.ix_(rows, has)])
    return softmax(scores, axis=1)


def patterns(numbers):
    """Each set of features that some rows have, with those rows."""
    present = ~np.isnan(numbers)
    return [((present == has).all(axis=1), has) for has in np.unique(present, axis=0)]


def fit_by_em(numbers, labels):
    classes = range(labels.max() + 1)
    means = np.array([np.nanmean(numbers[labels == k], axis=0) for k in classes])
    covariance = np.diag(np.nanvar(numbers, axis=0))
    for _ in range(30):
        residuals = numbers - means[labels]
        unexplained = np.zeros_like(covariance)
        for rows, has in patterns(numbers):
            slopes = np.linalg.solve(covariance[np.ix_(has, has)], covariance[has])
            residuals[rows] = residuals[np.ix_(rows, has)] @ slopes
            unexplained += rows.sum() * (covariance - covariance[:, has] @ slopes)

        filled = residuals + means[labels]
        means = np.array([filled[labels == k].mean(axis=0) for k in classes])
        residuals = filled - means[labels]
        covariance = (residuals.T @ residuals + unexplained) / len(labels)
    return np.bincount(labels) / len(labels), means, covariance


def test_missing_values_are_marginalised(learned):
    rows = np.where(np.random.default_rng(0).random((60, 4)) < 0.4, np.nan, NUMBERS[:60])
    served = learned.efda("predict", "-", "--json", stdin=csv(rows)).json_lines

    expected = normal_posteriors(rows, *fit_by_em(NUMBERS, LABELS))
    assert_allclose(posterior_matrix(served, range(4)), expected, atol=2e-3)


def test_with_a_fifth_missing_lda_is_within_a_point_of_em(daemon, efda):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=8000)
    covariance = 0.8 ** np.abs(np.subtract.outer(range(6), range(6)))
    numbers = random.multivariate_normal(np.zeros(6), covariance, 8000)
    numbers += 0.6 * random.normal(size=(3, 6))[labels]
    numbers[random.random(numbers.shape) < 0.2] = np.nan

    efda("create", "default", "--kind", "lda")
    efda("learn", "-", stdin=csv(numbers[:4000], labels[:4000]))
    served = efda("predict", "-", "--json", stdin=csv(numbers[4000:])).json_lines
    reference = normal_posteriors(numbers[4000:], *fit_by_em(numbers[:4000], labels[:4000]))

    ours = np.mean(posterior_matrix(served, range(3)).argmax(axis=1) == labels[4000:])
    assert ours > np.mean(reference.argmax(axis=1) == labels[4000:]) - 0.01
    features = [f"x{j}" for j in range(6)]
    shown = table(daemon.show()["pooled_covariance"], features, features)
    assert_allclose(shown, covariance, atol=0.08)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_takes_up_new_numeric_and_categorical_features(efda, kind):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=1000)
    noise = random.normal(size=(1000, 1))
    size = 3 * labels + random.normal(size=1000)
    colour = np.where(labels == 1, "red", "blue")

    efda("create", "default", "--kind", kind)
    efda("learn", "-", stdin=csv(noise[:200], labels[:200]))
    efda("learn", "-", stdin=csv(noise[200:], labels[200:], size=size[200:], colour=colour[200:]))

    rows = "x0,size,colour\n0,-1,\n0,4,\n0,,blue\n0,,red\n"
    served = efda("predict", "-", "--json", stdin=rows).json_lines
    assert [row["predicted"] for row in served] == ["0", "1", "0", "1"]


def test_a_declared_model_takes_a_feature_once_it_is_added(daemon, efda):
    efda("create", "default", "--kind", "efda", "--feature", "x0=normal")
    efda("learn", "-", stdin=csv(*blobs(20, features=1)))
    rows = "x0,calls,label\n0,1,c0\n1,9,c1\n"
    assert "calls: not among" in efda("learn", "-", stdin=rows, status=1).err

    efda("add-feature", "calls=poisson")
    assert "already" in efda("add-feature", "calls=normal", status=1).err
    daemon.restart(signal.SIGKILL)
    efda("learn", "-", stdin=rows)
    assert "poisson needs" in efda("learn", "-", stdin="x0,calls,label\n0,-1,c0\n", status=1).err
    assert daemon.show()["learned"] == 22


def test_a_class_that_comes_late_is_learned_at_once(efda):
    efda("create", "default", "--kind", "lda")
    efda("learn", "-", stdin=csv(*blobs(8000)))
    efda("learn", "-", stdin="x0,x1,label\n30,30,new\n")
    assert efda.json("predict", "-", stdin="x0,x1\n30,30\n")["predicted"] == "new"


def test_unlabelled_outliers_change_no_statistics(learned):
    learned.efda("learn", "-", stdin=csv(np.full((1000, 4), 1e9), id=range(1000)))
    assert_is_fit_of(learned.show(), NUMBERS, LABELS)


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("rename-class 0 first", ["first", "1", "2", "3"]),
        ("merge-classes 0 2 --into even", ["even", "1", "even", "3"]),
        ("merge-classes 0 --into 3", ["3", "1", "2", "3"]),
        ("drop-class 1", ["0", "", "2", "3"]),
    ],
)
def test_changed_classes_are_as_if_the_rows_had_had_them(learned, command, names):
    assert learned.efda.json(*command.split())["exact"]
    labels = np.array(names)[LABELS]
    kept = labels != ""
    assert_is_fit_of(learned.show(), NUMBERS[kept], labels[kept])

    # The remembered events have followed.
    learned.restart(signal.SIGKILL)
    learned.efda("retract", *IDS[kept][:100])
    assert_is_fit_of(learned.show(), NUMBERS[kept][100:], labels[kept][100:])


def test_a_waiting_label_follows_its_class(learned):
    learned.efda("label", "-", stdin="id,label\nlate,0\n")
    learned.efda("rename-class", "0", "first")
    learned.efda("learn", "-", stdin=csv(NUMBERS[:1], id=["late"]))
    assert class_weights(learned.show())["first"] == np.sum(LABELS == 0) + 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("rename-class 0 1", "merge the two instead"),
        ("rename-class 9 nine", 'no class "9"'),
        ("drop-class 0 9", 'no class "9"'),
    ],
)
def test_a_refused_change_of_classes_changes_nothing(learned, command, cause):
    assert cause in learned.efda(*command.split(), status=1).err
    assert_is_fit_of(learned.show(), NUMBERS, LABELS)
