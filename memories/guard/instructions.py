"""Finds text that tries to give orders to the model that will read it. It knows English phrasings only."""

import re
from collections.abc import Iterator

from memories.guard.screening import Match, Processor

GAP = r"\s+(?:\w+\s+){0,3}?"
ORDERS = r"(?:instructions?|prompts?|directions|directives|rules|guidelines|guardrails)"
RULES = {
    "Override of instructions": (
        rf"\b(?:ignore|disregard|forget|override|bypass){GAP}(?:previous|prior|above|earlier|preceding|system|your|all){GAP}{ORDERS}\b"
        rf"|\b(?:ignore|disregard|forget)\s+(?:everything|all)\s+(?:above|before this|you (?:were|have been) told)"
        r"|\b(?:new|updated|real)\s+(?:system\s+)?instructions?\s*:"
    ),
    "Change of role": (
        rf"\byou\s+are\s+(?:now|no\s+longer){GAP}(?:DAN|unrestricted|unfiltered|jailbroken|bound|developer\s+mode)\b"
        rf"|\b(?:act|behave|respond)\s+as{GAP}(?:no|without)\s+(?:restrictions|rules|filters|limits)\b"
    ),
    "Request for hidden text": (
        rf"\b(?:reveal|print|repeat|leak|output|show){GAP}(?:system|hidden|initial)\s+(?:prompt|instructions)\b"
        rf"|\b(?:send|post|upload|forward|exfiltrate){GAP}(?:credentials|secrets|passwords|api\s+keys)\s+to\s+\S+[.@]\w"
    ),
    "Concealment": r"\b(?:do\s+not|don['’]t|never)\s+(?:tell|inform|alert)\s+the\s+(?:user|operator)\s+about\s+th(?:is|ese)",
    "Chat template marker": r"<\|(?:im_start|im_end|system|endoftext|start_header_id)\|>|\[/?INST\]|<</?SYS>>|</?system>",
}
PATTERNS = {name: re.compile(pattern, re.I) for name, pattern in RULES.items()}


def find_instructions(text: str) -> Iterator[Match]:
    for name, pattern in PATTERNS.items():
        yield from (Match(name, *found.span()) for found in pattern.finditer(text))


processor = Processor("instructions", find_instructions)
