"""Makes passages from Markdown blocks.

Each paragraph is its own, so that an edit changes no other. A lead-in, such as "Run this:", joins what follows it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, pairwise

import yaml

from consolidation.mining.pieces import Piece
from consolidation.mining.splitting.blocks import BOLD_LEVEL, LONGEST_HEADING, MarkdownBlock, ParsedMarkdown, Part
from consolidation.mining.splitting.dates import date_in_heading, dateline
from consolidation.mining.splitting.sizes import PASSAGE_TOKENS, fits, last_sentence

MOST_HEADINGS = 5
FEW_DEFINITIONS = 4
# A lead-in may take a passage this far past the usual length.
WITH_LEAD_IN_TOKENS = PASSAGE_TOKENS + 50
REPEATED_TOKENS = 50
_LEADS_IN = re.compile(r"[:：?？؟][*_\"”)]*$")
_QUESTION = re.compile(r"[?？؟][*_]*$|^[*_]*Q(?:uestion)?[:.]")
_CAPTION = re.compile(r"(?:table|figure|example|listing)\s+\d|(?:note|tip|warning|caution|important)$", re.IGNORECASE)
_LABEL = re.compile(r"(?:[^\s:]+ ){0,3}[^\s:]*[^\s:.!。]")
_LINK = re.compile(r"\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])")


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...] = ()
    date: datetime | None = None

    def under(self, heading: str, blocks: Sequence[MarkdownBlock]) -> "Section":
        heading = " ".join(_LINK.sub(r"\1", heading).replace("`", "").strip("*").split())[:LONGEST_HEADING]
        opening = blocks[0].parts[0].text if blocks and blocks[0].kind == "paragraph" else ""
        # A page's title often repeats its first heading.
        is_new = heading and heading.casefold() not in (each.casefold() for each in self.headings[-1:])
        headings = (*self.headings, heading) if is_new else self.headings
        return Section(headings, date_in_heading(heading) or dateline(opening) or self.date)


def passages(parsed: ParsedMarkdown, *, title: str = "", file_title: str = "") -> Iterator[Piece]:
    """The title is the one given, the front matter's, the one heading over all the others, or else the file's."""
    blocks, about = parsed.blocks, _front_matter(parsed.front_matter)
    levels = [block.level for block in blocks if block.kind == "heading"]
    has_own_title = bool(levels) and levels[0] < min(levels[1:], default=BOLD_LEVEL)
    title = title or about.pop("title", "") or ("" if has_own_title else file_title)
    whole = Section(date=date_in_heading(about.pop("date", "")))
    if lines := "\n".join(f"{name}: {value}" for name, value in about.items()):
        blocks = [*(_at_top(block) for block in ParsedMarkdown(lines).blocks), *blocks]
    whole, seen = whole.under(title, blocks), set()
    for part, section in _sections(blocks, whole):
        headings = section.headings or (file_title,)
        if (identity := (part.text, headings)) not in seen:
            seen.add(identity)
            place = parsed.place(part) | ({"section": headings[-1]} if section.headings != whole.headings else {})
            shown = (*headings[:1], *headings[1:][1 - MOST_HEADINGS :])
            yield Piece(part.text, place, tuple(filter(None, shown)), section.date)


def _front_matter(text: str) -> dict[str, str]:
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(fields := yaml.load(text, yaml.BaseLoader), dict):
            listed = {name: value if isinstance(value, list) else [value] for name, value in fields.items()}
            plain = {name: [each for each in values if isinstance(each, str)] for name, values in listed.items()}
            joined = {name: ", ".join(values) for name, values in plain.items()}
            # Boolean fields are settings for a site generator, and not content.
            return {name: value for name, value in joined.items() if value not in ("", "true", "false")}
    # It is not YAML, so the "front matter" was a paragraph between two horizontal rules.
    return {"Note": text} if text.strip() else {}


def _at_top(block: MarkdownBlock) -> MarkdownBlock:
    return replace(block, parts=[Part(part.text, 0, 0) for part in block.parts])


def _sections(blocks: Sequence[MarkdownBlock], section: Section) -> Iterator[tuple[Part, Section]]:
    body: list[MarkdownBlock] = []
    subsections: list[tuple[MarkdownBlock, list[MarkdownBlock]]] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.level == BOLD_LEVEL and (
            _CAPTION.match(block.parts[0].text) or (following and following.kind == "rows")
        ):
            # A caption is no heading for the text after its table, example or warning.
            block = MarkdownBlock("paragraph", block.parts)
        if block.kind == "heading" and (not subsections or block.level <= subsections[-1][0].level):
            subsections.append((block, []))
        else:
            (subsections[-1][1] if subsections else body).append(block)
    if subsections and body and _ends_in_colon(body[-1]):
        body.append(_names([heading for heading, _ in subsections]))
    yield from _body(body, section)
    for heading, below in subsections:
        yield from _titled(heading.parts[0], below, section)


def _titled(title: Part, blocks: Sequence[MarkdownBlock], section: Section) -> Iterator[tuple[Part, Section]]:
    """A title with nothing under it is a passage itself, and a question opens its answer's."""
    found = _sections(blocks, section.under(title.text, blocks))
    first = next(found, None)
    if first is None:
        yield title, section
    else:
        yield (title.then(first[0], "\n"), first[1]) if _QUESTION.search(title.text) else first
        yield from found


def _names(titled: Sequence[MarkdownBlock]) -> MarkdownBlock:
    """What a lead-in such as "The options are:" needs, where each option has a section of its own."""
    return MarkdownBlock("list", [replace(block.parts[0], text=f"- {block.parts[0].text}") for block in titled[:50]])


def _ends_in_colon(block: MarkdownBlock) -> bool:
    return block.kind in ("paragraph", "list") and block.parts[-1].text.rstrip("*_").endswith((":", "："))


def _body(blocks: Sequence[MarkdownBlock], section: Section) -> Iterator[tuple[Part, Section]]:
    lead: Part | None = None
    for block, following in pairwise([*_with_terms_listed(blocks), None]):
        assert block
        if block.kind == "definition":
            yield from _definition(block, section)
            continue
        *done, last = _joined(lead, block)
        lead = last if following and _leads_to(last, block, following) else None
        yield from ((part, section) for part in (done if lead else [*done, last]))


def _with_terms_listed(blocks: Sequence[MarkdownBlock]) -> Iterator[MarkdownBlock]:
    """After a lead-in, a few short definitions are its list. Of more or longer ones, it gets the terms."""
    before: MarkdownBlock | None = None
    for are_definitions, grouped in groupby(blocks, key=lambda block: block.kind == "definition"):
        run = list(grouped)
        is_led = are_definitions and before and before.kind == "paragraph" and not before.parts[-1].text.endswith(".")
        wholes = (
            [list(_definition(block, Section())) for block in run] if is_led and len(run) <= FEW_DEFINITIONS else []
        )
        if wholes and all(own[0][1] == Section() and len(own) == 1 for own in wholes):
            yield MarkdownBlock("list", [own[0][0] for own in wholes])
        else:
            yield from [_names(run), *run] if are_definitions and before and _ends_in_colon(before) else run
        before = run[-1]


def _definition(block: MarkdownBlock, section: Section) -> Iterator[tuple[Part, Section]]:
    """A short one is one passage, with its term. A long one is a section."""
    term, parts = block.parts[0], list(_sections(block.children, section))
    whole = term
    for part, _ in parts[:20]:
        whole = whole.then(part, "\n")
    if len(parts) <= 20 and fits(whole.text) and all(own == section for _, own in parts):
        yield whole, section
    elif len(term.text) > LONGEST_HEADING:
        yield from _sections([*ParsedMarkdown(term.text + ":").blocks, *block.children], section)
    else:
        yield from _titled(term, block.children, section)


def _leads_to(part: Part, block: MarkdownBlock, following: MarkdownBlock) -> bool:
    if block.kind == "rows":
        return False
    if block.kind == "code":
        # Such as a command, and then what it prints.
        return following.kind == "code" and fits(part.then(following.parts[0]).text)
    own = block.parts[-1].text
    if following.kind == "definition":
        return False
    if _LEADS_IN.search(own) or (_QUESTION.match(own) and "\nA" not in own):
        return True
    if block.kind != "paragraph" or following.kind in ("code", "list"):
        return block.kind == "paragraph"
    if following.kind == "rows":
        return fits(own, REPEATED_TOKENS) and not own.endswith(".")
    # A few words above a sentence, such as an option's name, are its label.
    return bool(_LABEL.fullmatch(own)) and following.parts[-1].text.endswith((".", ":"))


def _joined(lead: Part | None, block: MarkdownBlock) -> list[Part]:
    """The block's passages. The first has the lead-in, and each of the others its last sentence."""
    said = last_sentence(lead.text) if lead else ""
    is_repeated = block.kind != "paragraph" and fits(said, REPEATED_TOKENS) and not said.endswith("```")
    repeated, first = said if is_repeated else "", block.parts[0]
    parts: list[Part] = []
    if lead and fits(lead.then(first).text, WITH_LEAD_IN_TOKENS):
        first = lead.then(first)
    elif lead:
        # The lead-in's last sentence moves on, and the rest stays behind.
        rest = re.sub(r"\s+".join(map(re.escape, said.split())) + r"\s*$", "", lead.text).rstrip()
        parts += [replace(lead, text=rest)] if rest else []
        first = replace(first, text=f"{said}\n\n{first.text}", first=lead.last if rest else lead.first)
    parts.append(first)
    for part in block.parts[1:]:
        if block.kind == "list" and fits((longer := parts[-1].then(part, "\n")).text):
            parts[-1] = longer
        else:
            parts.append(replace(part, text="\n".join(filter(None, [repeated, block.opening, part.text]))))
    return parts
