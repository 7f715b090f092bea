"""Separates what a speaker says for themselves from what they quote, paste or make up."""

import re

from consolidation.distil.language import LONGEST_SENTENCE, cue
from memories.index.passages import Span
from memories.index.sentences import sentence_spans
from memories.index.traits import speaks_of_self
from memories.statements.cuts import ERASED, WITHHELD

# Code, quoted lines, tables, a mail's quoted history, what stands between two rulers or triple quotes, and what
# Claude Code marks as pasted.
_SET_APART = re.compile(
    r"""```.*?(?:```|\Z) | "{3}.*?(?:"{3}|\Z) | ^[ \t]*[>|][^\n]* | ^-{3,}[ \t]*\n.*?(?:\n-{3,}|\Z)
    | <pasted_content\b.*?(?:</pasted_content[^>]*>|\Z)
    | ^(?:On\ [^\n]{6,80}\ wrote:|From:\ [^\n]+\n(?:To|Sent|Date|Subject):|-+\ ?(?:Forwarded|Original)\ message).*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_QUOTATION = re.compile(r"""“[^”]{1,2000}”|"[^"]{1,2000}"|«[^»]{1,2000}»|(?<![\w'])'\w[^\n]{1,500}?[\w.!?]'(?!\w)""")
# Phrases that introduce someone else's text after a colon: "translate this:", "she wrote:".
_HANDS_OVER = cue(
    r"""translat\w+|proofread|summari[sz]e|paraphrase|rephrase|reword|rewrite|transcribe|(?:reply|respond) to
    |(?:fix|check|edit|correct|improve|shorten|polish|review|answer|explain|read|rate|make|tidy)
    (?: up)? (?:this|these|the following)
    |(?:wrote|writes|said|says|sent|texted|posted|replied|reads|messaged|emailed)(?: (?:me|us|back|this))*(?=\s*:)
    |(?:here(?: is|['’]?s)|got|received|pasting|pasted|from|this) (?:[\w'’]+ ){0,3}
    (?:e-?mail|message|letter|text|review|post|comment|draft|story|essay|poem|transcript|article|excerpt|bio)
    |how (?:do|would) (?:i|you) say|(?:in|into|to) (?:english|spanish|french|german|italian|portuguese|japanese)(?=\s*:)"""
)
_COLON = re.compile(r":(?=\s)")
_PLAYS_A_PART = cue(
    r"^\W*(?:let['’]?s |now |please |ok,? )?(?:pretend|role-?play|imagine|suppose|hypothetically)|let['’]?s say|in character"
)
_COUNTERFACTUAL = re.compile(
    r"^\W*(?:what if\b|if\b.*\b(?:were|was|had|could|won|\w+ed)\b.*(?:\bwould|['’]d)\b)", re.IGNORECASE
)


def own_sentences(text: str) -> list[Span]:
    """The speaker's own prose. A sentence that has lost words to a cut or an erasure is left out too."""
    apart = [Span(*found.span()) for found in _SET_APART.finditer(text)]
    apart += [Span(*found.span()) for found in _QUOTATION.finditer(text) if _is_speech(found[0])]
    own, resumes_at = [], 0
    for span in sentence_spans(text):
        sentence = text[span.start : span.end]
        if span.start < resumes_at or any(start < span.end and span.start < end for start, end in apart):
            continue
        if _PLAYS_A_PART.search(sentence):
            break
        colon = _COLON.search(text, span.start, span.end + 1)
        if colon and _HANDS_OVER.search(text, span.start, colon.end()):
            # A fenced or quoted text has a clear end. Any other may run to the end of the turn.
            ends = (end for start, end in apart if start >= colon.end() and not text[colon.end() : start].strip())
            resumes_at = next(ends, len(text))
        elif len(sentence) <= LONGEST_SENTENCE and not _COUNTERFACTUAL.match(sentence):
            own += _whole_parts(text, span)
    return own


def own_text(text: str) -> str:
    return " ".join(text[start:end] for start, end in own_sentences(text))


def _is_speech(quotation: str) -> bool:
    """A name or a phrase in quotes is part of its sentence. Speech has a speaker, or is a sentence itself."""
    return len(quotation.split()) > 2 and (speaks_of_self(quotation) or quotation[-2] in ".!?")


def _whole_parts(text: str, sentence: Span) -> list[Span]:
    """The sentence without any leading "[erased]" or "[withheld]" marks, or nothing if words were cut from inside it."""
    start = sentence.start
    while mark := next((mark for mark in (ERASED, WITHHELD) if text.startswith(f"{mark} ", start, sentence.end)), None):
        start += len(mark) + 1
    rest = text[start : sentence.end]
    return [] if ERASED in rest or WITHHELD in rest else [Span(start, sentence.end)]
