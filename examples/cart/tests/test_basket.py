import pytest
from cart.basket import OutOfStockError


def test_an_empty_basket_costs_nothing(basket):
    assert basket.total_cents() == 0


def test_quantities_add_up(basket):
    basket.add("tea")
    basket.add("tea", 2)
    assert basket.subtotal_cents() == 1950


def test_removing_a_product_keeps_the_rest(basket):
    basket.add("tea")
    basket.add("mug")
    basket.remove("tea")
    assert basket.subtotal_cents() == 1200


def test_cannot_take_more_than_is_in_stock(basket):
    basket.add("kettle", 2)
    with pytest.raises(OutOfStockError, match="only 2 left"):
        basket.add("kettle")


def test_a_small_order_pays_for_shipping(basket):
    basket.add("mug")
    assert basket.total_cents() == 1200 + 495


def test_a_coupon_can_cost_the_free_shipping(basket):
    basket.add("kettle")
    assert basket.total_cents() == 5400
    assert basket.total_cents("WELCOME") == 4860 + 495
