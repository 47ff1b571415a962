"""What is for sale."""

import json
from dataclasses import dataclass
from pathlib import Path

PRODUCTS_FILE = Path(__file__).with_name("products.json")


class UnknownProductError(LookupError):
    pass


@dataclass(frozen=True)
class Product:
    name: str
    price_cents: int
    stock: int


class Catalog:
    def __init__(self, path: Path = PRODUCTS_FILE) -> None:
        entries = json.loads(path.read_text(encoding="utf-8"))
        self._products = {sku: Product(**fields) for sku, fields in entries.items()}

    def find(self, sku: str) -> Product:
        if sku not in self._products:
            raise UnknownProductError(f"we do not sell {sku}")
        return self._products[sku]

    def search(self, text: str) -> list[str]:
        wanted = text.casefold()
        return [sku for sku, product in self._products.items() if wanted in product.name.casefold()]
