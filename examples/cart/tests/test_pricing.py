import pytest
from cart.pricing import discount_cents, shipping_cents


@pytest.mark.parametrize(("coupon", "expected"), [("WELCOME", 200), ("staff", 500), ("BOGUS", 0)])
def test_discount(coupon, expected):
    assert discount_cents(2000, coupon) == expected


def test_discount_rounds_down():
    assert discount_cents(999, "WELCOME") == 99


def test_shipping_is_charged_below_the_threshold():
    assert shipping_cents(4999) == 495


def test_shipping_is_free_at_the_threshold():
    assert shipping_cents(5000) == 0
