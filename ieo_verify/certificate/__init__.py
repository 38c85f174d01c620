"""Certificates: a spec's text with the evidence for each verdict, which anyone can recheck.

`write` and `smt` produce files, and need not be trusted. `recheck` is what a sceptic reads: it
opens the `envelope`, reads `fields` into terms and evidence, and hands those to the gate, with cvc5
as its `solver`. It imports neither z3 nor the prover.
"""

from .run import Run
from .smt import emit_smt
from .write import write_certificate

__all__ = ["Run", "emit_smt", "write_certificate"]
