import pytest
from cart.basket import Basket
from cart.catalog import Catalog


@pytest.fixture(scope="session")
def catalog():
    return Catalog()


@pytest.fixture
def basket(catalog):
    return Basket(catalog)
