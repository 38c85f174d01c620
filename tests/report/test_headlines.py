import pytest

from ieo_verify import compare, parse

HASHED = """
sort Word
secret password: Word
secret pin: Bool
fn hash(Word) -> Word
assume forall a: Word, b: Word. hash(a) == hash(b) implies a == b
oracle Hash = [hash(password)]
oracle Password = [password]
oracle Salted = [hash(password), pin]
"""


@pytest.mark.parametrize(
    ("low", "high", "headline"),
    [
        ("Hash", "Password", "Hash is below Password; whether strictly is unknown."),
        ("Password", "Hash", "Password is above Hash; whether strictly is unknown."),
        ("Salted", "Password", "Salted is not below Password; whether it is above is unknown."),
        ("Password", "Salted", "Password is not above Salted; whether it is below is unknown."),
    ],
)
def test_one_decided_direction_is_in_the_headline(low, high, headline):
    result = compare(low, high, parse(HASHED))
    assert (result.relation, str(result).splitlines()[0]) == ("unknown", headline)
