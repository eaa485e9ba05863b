import os

import numpy as np
import pytest

import efda
from support import BIN_DIR


@pytest.fixture(scope="session", autouse=True)
def _programs_on_path():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(BIN_DIR), prepend=os.pathsep)
        patch.delenv("EFDAD", raising=False)
        yield


@pytest.fixture(scope="session")
def _shared(_programs_on_path):
    with efda.start() as client:
        yield client


@pytest.fixture
def daemons_client(_shared):
    """Of a daemon without models."""
    yield _shared
    for name in _shared.models():
        _shared.delete(name)


@pytest.fixture(params=["daemon", "embedded"])
def client(request):
    """A test that has it runs against a daemon, and against the engine in this process."""
    if request.param == "embedded":
        return efda.embedded()
    return request.getfixturevalue("daemons_client")


@pytest.fixture
def model(client):
    return client.create("m", kind="lda")


@pytest.fixture
def blobs():
    """Makes rows of three overlapping classes, which first come in the order 2, 0, 1."""

    def make(rows=300, features=4, seed=0):
        random = np.random.default_rng(seed)
        y = np.r_[2, 0, 1, random.integers(0, 3, rows - 3)]
        return random.normal(size=(rows, features)) + y[:, None], y

    return make


@pytest.fixture
def messages():
    """Makes texts whose class one word tells: "refund" for billing, and "password" for login."""

    def make(rows=200, seed=0):
        random = np.random.default_rng(seed)
        filler = "i you my the please help with today again need cannot why".split()  # noqa: SIM905
        y = random.choice(["billing", "login"], rows)
        words = np.where(y == "billing", "refund", "password")
        texts = [" ".join(random.permutation([*random.choice(filler, 7), one])) for one in words]
        return texts, y

    return make
