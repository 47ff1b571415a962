import pytest
from cart.catalog import UnknownProductError


def test_finds_a_product(catalog):
    assert catalog.find("mug").name == "Stoneware mug"


def test_an_unknown_product_is_named(catalog):
    with pytest.raises(UnknownProductError, match="teapot"):
        catalog.find("teapot")


def test_search_ignores_case(catalog):
    assert catalog.search("ASSAM") == ["tea"]
