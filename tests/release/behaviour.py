"""What a program can see of the tool. `release.json` holds this as commit 536734f gave it."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
SPECS = [
    *(f"tests/cases/{name}.ieo" for name in ("budgets", "false", "literal", "outputs", "paper")),
    *(f"tests/cases/{name}.ieo" for name in ("queries", "softmax", "undecided")),
    "proofs/catalog.ieo",
    "proofs/lemmas.ieo",
    "ieo_verify/library/figures.ieo",
    "ieo_verify/library/findings.ieo",
]
COMMANDS = [
    "list",
    "compare L S",
    "compare SPA M --reading literal",
    "compare S BiasedLabel",
    "compare LabelAndProb Probabilities --set classes=2..3",
    "compare L Misspelt",
    "check tests/trust/every_kind.ieo --evidence",
    "hasse L S M SPA",
    "place tests/release/own_words.ieo",
    "recheck tests/release/own_words.json",
    "survey",
]
# Under these keys stand the user's names, which are no part of the format.
NAMED = {"constants", "set", "worlds", "query", "variant", "variant_query", "structure"}


def verdicts(ieo, spec):
    """For each claim, its verdicts in order, and the lengths for every size of which they hold."""
    return {
        f"{check['line']}: {check['name']}": " ".join(
            "/".join([pair["verdict"][0], *pair.get("scope", {}).get("every_size", ())])
            for pair in check["pairs"]
        )
        for check in ieo("check", ROOT / spec, "--json", "--evidence").json["checks"]
    }


def keys(ieo, command):
    """The path of each key in the command's JSON."""
    words = (ROOT / word if "/" in word else word for word in command.split())
    return sorted(set(_paths(ieo(*words, "--json").json, "")))


def _paths(data, path):
    if isinstance(data, list):
        for item in data:
            yield from _paths(item, path)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield f"{path}.{key}"
            if key not in NAMED:
                yield from _paths(value, f"{path}.{key}")


def released():
    return json.loads(Path(__file__).with_name("release.json").read_text(encoding="utf-8"))
