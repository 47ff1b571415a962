"""What one customer has chosen."""

from collections import Counter

from cart.catalog import Catalog
from cart.pricing import discount_cents, shipping_cents


class OutOfStockError(ValueError):
    pass


class Basket:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._quantities: Counter[str] = Counter()

    def add(self, sku: str, quantity: int = 1) -> None:
        product = self._catalog.find(sku)
        if self._quantities[sku] + quantity > product.stock:
            raise OutOfStockError(f"only {product.stock} left of {product.name}")
        self._quantities[sku] += quantity

    def remove(self, sku: str) -> None:
        del self._quantities[sku]

    def subtotal_cents(self) -> int:
        return sum(
            self._catalog.find(sku).price_cents * quantity
            for sku, quantity in self._quantities.items()
        )

    def total_cents(self, coupon: str = "") -> int:
        subtotal = self.subtotal_cents()
        goods = subtotal - discount_cents(subtotal, coupon)
        return goods + shipping_cents(goods)
