import pytest

from harness.calculator import Calculator


@pytest.fixture
def calc(tmp_path):
    made = Calculator.at(tmp_path)
    yield made
    made.close()
