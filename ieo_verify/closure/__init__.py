"""The trusted rules that draw a whole order from verdicts of the gate. No solver is involved.

`pairs` has the rules, and `tabulation` decides members over a few finite secrets by listing worlds.
"""
