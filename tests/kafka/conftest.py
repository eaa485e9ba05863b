import itertools

import pytest

from support.broker import Broker
from support.group import Group

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def shared_broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("broker"))
    yield broker
    broker.kill()


@pytest.fixture
def broker(shared_broker):
    if not shared_broker.process:
        shared_broker.start()
    return shared_broker


@pytest.fixture
def group(broker, folder, make_daemon):
    return Group(f"group{next(NUMBERS)}", broker, folder, make_daemon)
