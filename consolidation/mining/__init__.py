"""Turns documents into verbatim passages, with the facts that they state."""
