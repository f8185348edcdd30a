"""Usage: validate.py SCHEMAS < CASES

Each case is [name, document], where a string stands for the TOML that it holds.
Prints, for each, what the schema of that name has against it, or null.
"""

import json
import sys
import tomllib
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match


@cache
def validator(name: str) -> Draft202012Validator:
    schema = json.loads((Path(sys.argv[1]) / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def objection(name: str, document: object) -> str | None:
    # As in editors, a TOML date is checked as a string.
    data = tomllib.loads(document) if isinstance(document, str) else document
    error = best_match(validator(name).iter_errors(json.loads(json.dumps(data, default=str))))
    return None if error is None else f"{error.json_path}: {error.message}"


json.dump([objection(name, document) for name, document in json.load(sys.stdin)], sys.stdout)
