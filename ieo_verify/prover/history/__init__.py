"""The search for evidence on oracles with a history.

A proof: `outlines` writes Low's answers in terms of High's, `schedules` says when to call High,
`trials` throws out what fails on `samples`, and `invariants` completes what is left.
A refutation: `strategies` plays the game on those samples, which `finiteness` makes finite.
"""
