import pytest

from ieo_verify.language import load
from ieo_verify.survey.additions import extended
from ieo_verify.survey.paper import paper_survey


@pytest.fixture(scope="session")
def spec():
    return load(None)


@pytest.fixture(scope="session")
def paper(spec):
    return paper_survey(spec)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves text or bytes in the current folder, which is a temporary one."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="mine.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def read(spec, paper, write):
    """The survey with a CSV file of this content added."""
    return lambda content: extended(paper, spec, [write(content)])[0]
