"""The two ways in which the kernel says no."""


class Rejected(Exception):
    """The evidence does not show what it claims to."""


class Undecided(Exception):
    """The kernel cannot work a value out: too many cases, or numbers too large or too close."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)
