"""Makes a change to a fact, a note or a turn hold wherever its words are repeated.

A statement is one such fact, note or turn. A copy is a turn, session entry or summary that repeats its words. A twin is
another note or fact that says the same. A cut is a span of a copy that is hidden, and can be restored.

`changes` applies a change to a statement, its twins and what was derived from it. `copies` finds the repeated words,
`withholding` cuts and restores them, and `erasing` removes them for good.
"""
