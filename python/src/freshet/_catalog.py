"""What the pipeline defines, as far as a frame's columns depend on it."""

import difflib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from freshet._connection import Operation
from freshet._routing import Call, fold
from freshet.errors import UnknownName, _warn
from freshet.v1 import training_pb2 as pb

Catalog = Mapping[str, Any]


def fetch() -> Operation[dict[str, Any]]:
    document = yield Call("Training.GetCatalog", pb.GetCatalogRequest())
    return dict(json.loads(document.json))


def scorer(catalog: Catalog, name: str) -> Mapping[str, Any]:
    scorers: dict[str, Mapping[str, Any]] = {one["name"]: one for one in catalog["scorers"]}
    if name not in scorers:
        raise UnknownName(f"unknown scorer {name!r}; there are {list(scorers)}")
    return scorers[name]


def features_of(catalog: Catalog, name: str) -> list[Mapping[str, Any]]:
    """Those of a scorer, in its order."""
    features = {feature["name"]: feature for feature in catalog["features"]}
    service = next(one for one in catalog["services"] if one["name"] == scorer(catalog, name)["service"])
    return [features[feature] for feature in service["features"]]


def warn_of_misspelt(fields: Iterable[Mapping[str, Any]], columns: Iterable[str]) -> None:
    """The server passes over a column that it does not know, so an optional field would be lost without a word."""
    known = {fold(field["name"]): field["name"] for field in fields}
    given = {fold(column): column for column in columns}
    for absent in known.keys() - given.keys():
        for near in difflib.get_close_matches(absent, given.keys() - known.keys(), 1, 0.8):
            _warn(f"the column {given[near]!r} is passed over, and the field {known[absent]!r} is missing")
