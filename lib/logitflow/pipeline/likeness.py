"""`like`: an entry of the config that starts from another's keys."""

from typing import Any

from logitflow.errors import InputError
from logitflow.names import fold_case, suggestion
from logitflow.pipeline.document import Document

TEST_KEYS = ("test_file", "test_fraction", "test_from")
_OF_ONE_MAP = ("lambdas", "choose", "l1_ratio", "formula", "degree", "pairs")


def entry_keys(document: Document, name: str) -> dict[str, Any]:
    """An entry's own keys, over those of the entry that it is like, and so on."""
    entries, chain = document.values["datasets"], [name]
    while (other := entries[chain[-1]].get("like")) is not None:
        place = ("datasets", chain[-1], "like")
        if other not in entries:
            others = [each for each in entries if each != chain[-1]]
            advice = suggestion(other, others) if others else "Give a `path` instead."
            document.refuse(place, f"is `{other}`, which names no dataset. {advice}")
        if other in chain:
            circle = " → ".join([*chain[chain.index(other) :], other])
            document.refuse(place, f"goes in a circle: {circle}. Replace one `like` with a `path`.")
        chain.append(other)
    keys: dict[str, Any] = {}
    for each in reversed(chain):
        own = _own_keys(document, each)
        keys = _passed_on(keys, own) | own
    return keys


def _own_keys(document: Document, name: str) -> dict[str, Any]:
    """With the keys that its formula implies: the map, and the label that stands before `~`."""
    own: dict[str, Any] = document.values["datasets"][name]
    if "formula" not in own:
        return own
    from logitflow.formula.parsing import parse  # slow to load, and most runs do without it

    place = ("datasets", name, "formula")
    try:
        formula = parse(own["formula"])
    except InputError as error:
        document.refuse(place, str(error))
    if own.get("degree", 1) != 1:
        document.refuse(place, "replaces `degree`. Remove that, and write `poly(a, 2)` or `a * b`.")
    if "features" in own and not formula.has_dot:
        document.refuse(place, "replaces `features`. Remove one of them.")
    own = {"map": "polynomial"} | own
    if formula.response is None:
        return own
    if fold_case(own.get("label", formula.response)) != fold_case(formula.response):
        document.refuse(
            place, f"predicts `{formula.response}`, but `label` is `{own['label']}`. Keep one."
        )
    return own | {"label": formula.response}


def _passed_on(keys: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    withheld, their_map = {"expect"}, keys.get("map", "polynomial")
    if own.get("map", their_map) != their_map:
        withheld.update(_OF_ONE_MAP)
    if "features" in own or "degree" in own:
        withheld.add("formula")
    if own.get("path", keys.get("path")) != keys.get("path"):
        withheld.update(("url", "sha256"))
    if not own.keys().isdisjoint(TEST_KEYS):
        withheld.update(TEST_KEYS)
    return {key: value for key, value in keys.items() if key not in withheld}
