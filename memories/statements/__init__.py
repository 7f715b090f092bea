"""A statement lives once: what is done to a fact, a note or a turn holds in all that repeats it.

`changes` applies a change to a statement and to those that follow it. `copies` cuts its words out of the turns,
session entries and summaries that repeat it, and puts them back when the change is undone.
"""
