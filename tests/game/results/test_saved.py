"""The stored format. `fixtures/game-v1.json` was written by the first release: never change it."""

import json
from pathlib import Path

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.game.results.saved import SavedGame, read_saved

FIXTURE = Path(__file__).parents[1] / "fixtures" / "game-v1.json"


def changed(tmp_path, **changes):
    data = {k: v for k, v in (json.loads(FIXTURE.read_text()) | changes).items() if v is not ...}
    path = tmp_path / "game.json"
    path.write_text(json.dumps(data))
    return path


def test_version_1_is_read():
    assert read_saved(FIXTURE) == (
        SavedGame(
            attack="attack.py:attack",
            threat_model="S limit 1000",
            target="target.py:target",
            dataset="toy",
            defended=False,
            targeted=False,
            grounded=True,
            norm="linf",
            eps=0.1,
            samples=4,
            seed=0,
            esr=0.75,
            benign_esr=0.25,
            score=0.5,
            conditional_success=2 / 3,
            max_queries=2,
        ),
    )


def test_a_file_may_hold_several_games(tmp_path):
    game = json.loads(FIXTURE.read_text())
    assert read_saved(changed(tmp_path, games=[game, game])) == 2 * read_saved(FIXTURE)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "other"}, "not a result"),
        ({"version": 2}, "reads version 1"),
        ({"version": True}, "reads version 1"),
        ({"violation": "too many"}, "broke its threat model: too many"),
        ({"complete": False}, "not played to its end"),
        ({"esr": ...}, "`esr` is missing"),
        ({"esr": 75}, "`esr` must be a fraction"),
        ({"esr": float("nan")}, "`esr` must be a fraction"),
        ({"esr": 0.9}, "`score` is not"),
        ({"norm": ["l2"]}, "`norm` must be"),
        ({"samples": 0}, "`samples` must be"),
        ({"games": []}, "list of games"),
        ({"games": [{}]}, "game 1"),
    ],
)
def test_a_bad_result_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_saved(changed(tmp_path, **changes))


@pytest.mark.parametrize(
    "content", [None, b"", b"\xff\xfe\xfd", b"[]", b"[" * 100_000], ids=range(5)
)
def test_a_file_that_is_no_result_is_refused(tmp_path, content):
    path = tmp_path / "game.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"game\.json"):
        read_saved(path)
