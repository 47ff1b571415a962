"""Discounts and shipping."""

COUPON_PERCENT = {"WELCOME": 10, "STAFF": 25}
FREE_SHIPPING_FROM_CENTS = 5000
SHIPPING_CENTS = 495


def discount_cents(subtotal_cents: int, coupon: str) -> int:
    percent = COUPON_PERCENT.get(coupon.upper(), 0)
    return subtotal_cents * percent // 100


def shipping_cents(goods_cents: int) -> int:
    if goods_cents == 0 or goods_cents >= FREE_SHIPPING_FROM_CENTS:
        return 0
    return SHIPPING_CENTS
