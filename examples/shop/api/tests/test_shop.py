import json
import threading
from collections.abc import Iterator
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
import shop


@pytest.fixture
def address() -> Iterator[str]:
    with shop.server(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_get_products(address: str) -> None:
    with urlopen(f"{address}/products") as answer:
        assert json.load(answer)[0] == {"name": "Cheddar", "cents": 450}


def test_an_unknown_page_is_not_found(address: str) -> None:
    with pytest.raises(HTTPError, match="404"):
        urlopen(f"{address}/cellar")
