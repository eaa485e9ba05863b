"""The Gaussian kinds with estimate=mle, against R's MASS and mda. Without R, these fail."""

import io
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.data import clouds, csv, settings, table, with_signs_of
from support.waiting import PATIENCE_SECONDS

ROWS, FEATURES, CLASSES = 300, 6, range(4)
NUMBERS, LABELS = clouds(ROWS, FEATURES, len(CLASSES))
TRAINING = csv(NUMBERS, LABELS)


def in_r(expression):
    """The matrix that it gives, where x is the features and g the classes."""
    program = f"""
        rows <- read.csv(file("stdin"))
        g <- factor(rows$label)
        x <- as.matrix(rows[names(rows) != "label"])
        write.table({expression}, row.names = FALSE, col.names = FALSE)
    """
    command = ["Rscript", "--vanilla", "-e", program]
    result = subprocess.run(
        command, input=TRAINING, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert result.returncode == 0, result.stderr
    return np.loadtxt(io.StringIO(result.stdout))


@pytest.mark.parametrize("kind", ["lda", "qda"])
def test_posteriors_equal_those_of_mass(fit, predict, kind):
    fit(kind, TRAINING)
    expected = in_r(f'predict(MASS::{kind}(x, g, method = "mle"), x)$posterior')
    assert_allclose(predict(csv(NUMBERS), CLASSES), expected, atol=1e-4)


def test_the_projection_equals_that_of_mass(fit, project):
    shown = fit("lda", TRAINING)
    model = 'MASS::lda(x, g, method = "mle")'

    expected = in_r(f"predict({model}, x)$x")
    assert_allclose(with_signs_of(expected, project(csv(NUMBERS))), expected, atol=1e-6)

    squares = in_r(f"{model}$svd") ** 2
    assert_allclose(table(shown["shares"])[:, 0], squares / squares.sum(), atol=1e-8)


def test_reduced_rank_equals_that_of_mass(fit, predict):
    fit("lda", TRAINING, "--set", "dimensions=2")
    expected = in_r('predict(MASS::lda(x, g, method = "mle"), x, dimen = 2)$posterior')
    assert_allclose(predict(csv(NUMBERS), CLASSES), expected, atol=1e-4)


def posteriors_of_fda(arguments):
    return in_r(f'{{library(mda); predict(fda(g ~ x, {arguments}), x, type = "posterior")}}')


SECOND_DIFFERENCES = "crossprod(diff(diag(6), differences = 2))"
PATH = "crossprod(diff(diag({})))"
GRID_LAPLACIAN = f"crossprod(diag(2) %x% {PATH.format(3)} + {PATH.format(2)} %x% diag(3))"


@pytest.mark.parametrize(
    ("penalty", "omega"),
    [
        (["penalty=ridge"], "diag(6)"),
        (["penalty=signal"], SECOND_DIFFERENCES),
        (["penalty=image", "width=3"], GRID_LAPLACIAN),
    ],
    ids=["ridge", "signal", "image"],
)
def test_pda_equals_fda_with_gen_ridge(fit, predict, penalty, omega):
    fit("pda", TRAINING, *settings(*penalty, f"lambda={60 / ROWS}"))

    # gen.ridge divides by the roots of the eigenvalues, so none may be 0 or just below it.
    eigen = f"eigen({omega} + 1e-9 * diag(6))"
    expected = posteriors_of_fda(f"method = gen.ridge, lambda = 60, omega = {eigen}")
    assert_allclose(predict(csv(NUMBERS), CLASSES), expected, atol=1e-4)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_polynomial_fda_equals_fda_with_polyreg(fit, predict, degree):
    fit("fda", TRAINING, "--set", f"degree={degree}")
    expected = posteriors_of_fda(f"method = polyreg, degree = {degree}")
    assert_allclose(predict(csv(NUMBERS), CLASSES), expected, atol=1e-4)
