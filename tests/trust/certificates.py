"""Making, changing and rechecking certificates in this process."""

import copy
import json
from functools import cache
from pathlib import Path

from ieo_verify.certificate import Run
from ieo_verify.certificate.write import certificate
from ieo_verify.core.spec import Reading
from ieo_verify.language import Sources, load
from ieo_verify.prover import Prover

HERE = Path(__file__).parent


def certified(text, reading=Reading.KNOWLEDGE):
    sources = Sources({"spec.ieo": text})
    spec = load("spec.ieo", sources=sources)
    prover = Prover(spec)
    checks = tuple(prover.check(claim, reading) for claim in spec.claims)
    run = Run("spec.ieo", {}, reading, sources, spec, checks, prover.world, prover.groundwork)
    return json.loads(json.dumps(certificate([run])))


@cache
def _stored():
    return json.loads((HERE / "certificate-v1.json").read_text(encoding="utf-8"))


def stored(*names):
    """The certificate of `every_kind.ieo`; with names, cut down to those claims."""
    data = copy.deepcopy(_stored())
    [run] = data["runs"]
    if names:
        lines = run["sources"][run["file"]].splitlines()
        kept = (
            line
            for line in lines
            if not line.startswith(("claim", "diagram")) or line.split('"')[1] in names
        )
        run["sources"][run["file"]] = "\n".join(kept)
        run["checks"] = [check for check in run["checks"] if check["name"] in names]
    return data


def places(data):
    """Each container in some JSON with each of its keys."""
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])
