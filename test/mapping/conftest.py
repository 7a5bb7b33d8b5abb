import pytest
from yards import floor, true_view, yard


@pytest.fixture(scope="session")
def empty():
    """Colour and range of a yard with nothing in it."""
    return true_view(yard(floor()))
