"""`like`: an entry of the config that starts from another's keys."""

from typing import Any

from logitflow.names import suggestion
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
        keys = _passed_on(keys, entries[each]) | entries[each]
    return keys


def _passed_on(keys: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    withheld, their_map = {"expect"}, keys.get("map", "polynomial")
    if own.get("map", their_map) != their_map:
        withheld.update(_OF_ONE_MAP)
    if own.get("path", keys.get("path")) != keys.get("path"):
        withheld.update(("url", "sha256"))
    if not own.keys().isdisjoint(TEST_KEYS):
        withheld.update(TEST_KEYS)
    return {key: value for key, value in keys.items() if key not in withheld}
