"""Cuts source code at its definitions. A long class is cut at its methods, which then have it as their heading."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, String
from pygments.util import ClassNotFound

from consolidation.mining.pieces import Piece
from consolidation.mining.splitting.blocks import LONGEST_HEADING
from consolidation.mining.splitting.sizes import fits, in_lines
from memories.index.passages import PASSAGE_TOKENS

DEEPEST = 3
# A function is kept whole up to this length.
WHOLE_TOKENS = 700
_CLOSES = re.compile(r"\s*(?:[)\]}{]|(?:end|else|elif|elsif|except|finally|catch|fi|done|esac)\b)")
_DEFINES = {"def", "class", "function", "func", "fn", "interface", "struct", "enum", "impl", "trait", "module"}


@dataclass
class _CodeLine:
    text: str
    # It goes on with a string or a comment, so its indentation means nothing.
    continues: bool = False
    defines: bool = False
    # A comment or a decorator, which belongs to the line below.
    introduces: bool = False

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def may_open(self) -> bool:
        return bool(self.text.strip()) and not self.continues and not _CLOSES.match(self.text)


def definitions(code: str, file_name: str) -> Iterator[Piece]:
    lines, seen = _lexed(code, file_name), set()
    for piece in _cut(lines, range(len(lines)), (file_name,)):
        if (piece.text, piece.headings) not in seen and re.search(r"\w", piece.text):
            seen.add((piece.text, piece.headings))
            yield piece


def _lexed(code: str, file_name: str) -> list[_CodeLine]:
    lexer = TextLexer()
    with suppress(ClassNotFound):
        lexer = get_lexer_for_filename(re.sub(r"\.\w\w+$", lambda suffix: suffix[0].lower(), file_name))
    lines = [_CodeLine(text) for text in code.split("\n")]
    number, is_first = 0, True
    for _, kind, value in lexer.get_tokens_unprocessed(code + "\n"):
        line = lines[min(number, len(lines) - 1)]
        if is_first and value.strip():
            line.introduces, is_first = kind in Comment or kind in Name.Decorator or value.startswith("@"), False
        line.defines |= kind in Name.Function or kind in Name.Class or (kind in Keyword and value in _DEFINES)
        if breaks := value.count("\n"):
            if kind in String or kind in Comment.Multiline:
                for following in lines[number + 1 : number + 1 + breaks]:
                    following.continues = True
            number, is_first = number + breaks, not value.rpartition("\n")[2].strip()
    return lines


def _cut(lines: list[_CodeLine], span: range, headings: tuple[str, ...]) -> Iterator[Piece]:
    for unit in _units(lines, span):
        text = "\n".join(lines[number].text for number in unit)
        header = next((number for number in unit if lines[number].may_open and not lines[number].introduces), unit[0])
        inner = [
            number
            for number in unit
            if number > header and lines[number].may_open and lines[number].indent > lines[header].indent
        ]
        if fits(text, PASSAGE_TOKENS):
            yield from _pieces(text, [(0, len(text))], unit[0], headings)
            continue
        below = (*headings, lines[header].text.strip(" \t:{(")[:LONGEST_HEADING]) if inner else headings
        members = _units(lines, range(inner[0], unit.stop)) if inner and len(headings) < DEEPEST else []
        first_member = next((each.start for each in members if _is_definition(lines, each)), None)
        if first_member is None:
            spans = [(0, len(text))] if fits(text, WHOLE_TOKENS) else in_lines(text)
            yield from _pieces(text, spans, unit[0], below)
        else:
            head = "\n".join(line.text for line in lines[unit[0] : first_member])
            yield from _pieces(head, in_lines(head), unit[0], below)
            yield from _cut(lines, range(first_member, unit.stop), below)


def _is_definition(lines: list[_CodeLine], unit: range) -> bool:
    return next((lines[number].defines for number in unit if not lines[number].introduces), False)


def _units(lines: list[_CodeLine], span: range) -> list[range]:
    """Split lines into top-level units.

    Each starts after a blank line, or at a definition with the comments above it.
    """
    opening = [number for number in span if lines[number].may_open]
    indent = min((lines[number].indent for number in opening), default=0)
    starts = {span.start}
    for number in (number for number in opening if lines[number].indent == indent):
        if not lines[number - 1].text.strip():
            starts.add(number)
        elif lines[number].defines:
            starts.add(_with_introduction(lines, range(span.start, number), indent))
    return [range(start, stop) for start, stop in pairwise([*sorted(starts), span.stop]) if start < stop]


def _with_introduction(lines: list[_CodeLine], before: range, indent: int) -> int:
    """Where the comments and decorators at the end of these lines start. A decorator may take several."""
    start = before.stop
    for number in reversed(before[-100:]):
        is_outermost = lines[number].may_open and lines[number].indent <= indent
        if not lines[number].text.strip() or (is_outermost and not lines[number].introduces):
            break
        start = number if is_outermost else start
    return start


def _pieces(text: str, spans: Sequence[tuple[int, int]], line: int, headings: tuple[str, ...]) -> Iterator[Piece]:
    counted = 0
    for start, end in spans:
        part = text[start:end].rstrip()
        start += len(part) - len(part := re.sub(r"^\s*\n", "", part))
        line, counted = line + text.count("\n", counted, start), start
        section = {"section": headings[-1]} if headings[1:] else {}
        yield Piece(part, {"line": line + 1, "lastLine": line + 1 + part.count("\n"), **section}, headings)
