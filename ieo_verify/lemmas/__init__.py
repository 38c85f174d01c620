"""The search for proofs of obligations. It is not trusted: `logic.lemmas` checks what it finds.

`attempts` is the entry. It takes an obligation through `instances` and `normal`, then adds the
axioms that `vectors` and `analysis` choose. `identities` says why each rewrite is right.
"""
