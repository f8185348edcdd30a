"""Usage: forges.py OPENAPI.json < EXCHANGES

Each exchange is [method, target, request body, status, reply body]. Prints, for each, what the document has against it, or null.

A request must be whole. A stand-in's reply may leave fields out. Neither may have a field that the document lacks.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

DOCUMENT = json.loads(Path(sys.argv[1]).read_bytes())
COMBINATIONS = ("allOf", "anyOf", "oneOf")


def resolved(node: Any) -> Any:
    while "$ref" in node:
        names, node = node["$ref"].split("/")[1:], DOCUMENT
        for name in names:
            node = node[name]
    return node


def plain(schema: Any, is_whole: bool) -> dict[str, Any]:
    """OpenAPI's schema as JSON Schema. Alternatives in the published ones overlap, so any one will do."""
    schema = resolved(schema)
    result = {name: schema[name] for name in ["type", "enum", *["required"] * is_whole] if name in schema}
    result["properties"] = {name: plain(it, is_whole) for name, it in schema.get("properties", {}).items()}
    if "items" in schema:
        result["items"] = plain(schema["items"], is_whole)
    for word in COMBINATIONS:
        if word in schema:
            result[word.replace("one", "any")] = [plain(it, is_whole) for it in schema[word]]
    return {"anyOf": [{"type": "null"}, result]} if schema.get("nullable") else result


def parts(schema: Any) -> Iterator[Any]:
    yield schema
    for word in COMBINATIONS:
        for part in schema.get(word, []):
            yield from parts(part)


def unknown(value: Any, schemas: list[Any], place: str) -> Iterator[str]:
    every = [part for schema in schemas for part in parts(schema)]
    if isinstance(value, list):
        for item in value:
            yield from unknown(item, [it["items"] for it in every if "items" in it], place)
    elif isinstance(value, dict):
        for name, field in value.items():
            known = [it["properties"][name] for it in every if name in it.get("properties", {})]
            yield from unknown(field, known, f"{place}.{name}") if known else [f"{place}.{name} is no field"]


def faults(value: Any, described: Any, place: str) -> Iterator[str]:
    schema = plain(resolved(described)["content"]["application/json"]["schema"], place == "request")
    if error := best_match(Draft4Validator(schema).iter_errors(value)):
        yield f"{place}{error.json_path[1:]}: {error.message}"
    yield from unknown(value, [schema], place)


def pattern(template: str) -> str:
    return re.sub(r"\{\w+\}", "[^/]+", template.replace("{path}", ".+"))


def objections(method: str, target: str, request: Any, status: int, reply: Any) -> Iterator[str]:
    address = urlsplit(target)
    found = [it for it, item in DOCUMENT["paths"].items() if method.lower() in item and re.fullmatch(pattern(it), address.path)]
    if not found:
        yield "there is no such operation"
        return
    operation = DOCUMENT["paths"][min(found, key=lambda it: it.count("{"))][method.lower()]
    parameters = {resolved(it)["name"] for it in operation.get("parameters", [])}
    yield from (f"{name} is no parameter" for name in parse_qs(address.query) if name not in parameters)
    if request is not None:
        yield from faults(request, operation["requestBody"], "request")
    if status < 300 and str(status) not in operation["responses"]:
        yield f"it never answers {status}"
    elif status < 300:
        yield from faults(reply, operation["responses"][str(status)], "reply")


json.dump(["; ".join(objections(*exchange)) or None for exchange in json.load(sys.stdin)], sys.stdout)
