import json

import pytest

from mouse.impact.routes import RouteMatcher
from mouse.model.routes import Operation
from mouse.project.openapi import Specifications

MATCHER = RouteMatcher(
    Operation(*row, bases=("/shop",))
    for row in [
        ("get", "/", ""),
        ("get", "/pets", "listPets"),
        ("post", "/pets", "createPet"),
        ("get", "/pets/mine", ""),
        ("get", "/pets/{pet_id}", "showPetById"),
        ("delete", "/pets/{pet_id}", ""),
        ("get", "/pets/{pet_id}/photos", ""),
        ("put", "/pets/{pet_id}/owner", ""),
        ("get", "/api/v2/order-items/{itemId}", ""),
        ("post", "/session", "login"),
        ("get", "/a-b", ""),
        ("get", "/a/b", ""),
    ]
)
PET = "GET /pets/{pet_id}"


@pytest.mark.parametrize(
    ("name", "route"),
    [
        ("test_get_pets_pet_id_success", PET),
        ("test_get_pets_success", "GET /pets"),
        ("test_get_pets_pet_id_photos_404", "GET /pets/{pet_id}/photos"),
        ("test_get_pets_photos", "GET /pets/{pet_id}/photos"),
        ("test_get_pets_mine", "GET /pets/mine"),
        ("test_get_pet_by_id", PET),
        ("test_pets_pet_id_get", PET),
        ("test_delete_pet", "DELETE /pets/{pet_id}"),
        ("test_get_pets[pet_id]", "GET /pets"),
        ("test_get_root", "GET /"),
        ("TestGetPetsPetID", PET),
        ("TestAPI/GET_/pets/:id_works", PET),
        ("PetsTest#getPetsByIdReturns404", PET),
        ("TestPostPets::test_rejects_no_name", "POST /pets"),
        ("TestGetPets::test_get_pets_pet_id", PET),
        ("test_get_order_items_item_id", "GET /api/v2/order-items/{itemId}"),
        ("GET /pets/:id returns a pet", PET),
        ("pets > get /pets/42?full=1 is found", PET),
        ("GET /pets/<int:id>/photos.", "GET /pets/{pet_id}/photos"),
        ("GET /pets/mine", "GET /pets/mine"),
        ("POST /shop/pets/ adds one", "POST /pets"),
        ("test_list_pets_is_sorted", "GET /pets"),
        ("showPetById > is 404 for a stranger", PET),
        ("test_login_works", "POST /session"),
        ("test_banner_after_login", None),
        ("test_budget_pets", None),
        ("test_get_petshop", None),
        ("test_patch_pets", None),
        ("test_get_pets_pet_id_owner", None),
        ("test_post_pets_then_get_pets", None),
        ("test_get_a_b", None),
        ("GET /pets/1/toys", None),
        ("POST /pets and then GET /pets/1", None),
    ],
)
def test_a_name_gives_its_route_or_none(name, route):
    assert MATCHER.route_of(name) == route


def read(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    return Specifications(root).read(dict.fromkeys(files, "digest"))


def test_specifications_are_found_by_name_or_content(tmp_path):
    swagger = {
        "basePath": "/v1",
        "paths": {"/b": {"post": {"operationId": "addB"}}},
        "swagger": "2.0",
    }
    operations, warnings = read(
        tmp_path,
        {
            "docs/pet store.yml": "\ufeffopenapi: 3.1.0\r\nx: 2020-13-45\r\n"
            "servers: [{url: 'https://{host}/api/'}]\r\npaths:\r\n  x-note: {get: {}}\r\n"
            "  /a: {parameters: [], get: {}}\r\n  /c: {$ref: 'parts/c.yml#/~1c'}\r\n",
            "docs/parts/c.yml": "/c: {delete: {}}",
            "Swagger.JSON": "\ufeff" + json.dumps({"x": "y" * 9000} | swagger),
            "tests/fixtures/openapi.json": json.dumps(swagger),
            ".github/workflows/openapi.yml": "on: [",
            "tools/swagger.yml": "theme: dark",
            "package.json": '{"dependencies": {"swagger": "2.0.1"}}',
            "broken.json": "{",
        },
    )
    assert (operations, warnings) == (
        [
            Operation("post", "/b", "addB", ("/v1",)),
            Operation("get", "/a", "", ("/api",)),
            Operation("delete", "/c", "", ("/api",)),
        ],
        [],
    )


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("openapi.yaml", "openapi: 3.0.0\npaths: {", "bad YAML at line"),
        ("openapi.yaml", "openapi: \x00", "bad YAML"),
        ("openapi.yaml", "- " * 50_000, "nested too deeply"),
        ("openapi.json", "[" * 50_000, "cannot be read"),
        ("api.json", '{"openapi": "3.0.0",', "cannot be read"),
        ("openapi.yaml", "openapi: 3.0.0\npaths: [a]", "not a mapping"),
        ("openapi.yaml", "openapi: 3.0.0\npaths: {$ref: '#/paths'}", "leads back"),
        ("openapi.yaml", "openapi: 3.0.0\npaths: {/a: {$ref: ../a.yml}}", "refers to ../a.yml"),
    ],
    ids=range(8),
)
def test_a_broken_specification_is_a_warning(tmp_path, name, text, why):
    operations, [warning] = read(tmp_path, {name: text})
    assert not operations
    assert name in warning and why in warning
