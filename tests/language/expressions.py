"""Random well-typed expressions over the prelude, as text."""

import re

_FORMS = {
    "R": "a; b; u; 0.5; 2.0; n; I; (R + R); (R + R + R); (R - R); (R * R); (R / R); (-R); abs(R);"
    " log(R); V[I]; max(V); sum(V); max(R, R); min(R, I); (if B then R else R)",
    "I": "i; j; 0; 1; 2; n; (I + I); (I - I); (-I); abs(I); floor(R); argmax(V); rank(V, I);"
    " argsort(V)[I]; min(I, I); (if B then I else I)",
    "B": "p; q; true; (a > 0); (i >= 0); (i < 3); (R < R); (R <= R); (R > 0); (R != 0); (I >= 1);"
    " (R == R); (V == V); (V != 0); (not B); (B and B); (B or B or B); (B implies B); (M == true)",
    "V": "v; w; (V + V); (V * R); (R / V); (V / V); (V / R); log(V); abs(V); (-V); max(V, R);"
    " (if M then V else R); (if M then R else V); (if B then V else V)",
    "M": "(v > 0); (w <= 0); (V > 0); (V < V); (not M); (M and M); (B or M); (M implies M)",
}
_OPEN = {
    "R": "f(R); g(V); g(R); twice(R); spread(R); both",
    "B": "near(R, R); (forall a: Real. B); (forall u: Real, i: Int. B); (red == green)",
    "V": "softmax(V)",
}
DEFS = (
    "def both = a + u def twice(a: Real) = f(a) * f(a) def spread(v: Real[n]) = max(v) - min(v)\n"
)


def expression(random, sort, depth, uninterpreted=False):
    forms = _FORMS[sort] + ("; " + _OPEN[sort] if uninterpreted and sort in _OPEN else "")
    choices = [form for form in forms.split("; ") if depth or not re.search("[RIBVM]\\b", form)]
    return re.sub(
        r"\b[RIBVM]\b",
        lambda hole: expression(random, hole[0], random.randrange(depth), uninterpreted),
        random.choice(choices),
    )
