"""Names the category of a statement that is worth keeping. A wrong name loses nothing: it only picks the `kind`."""

from consolidation.distil.classifiers import SentenceTypes
from consolidation.distil.language import cue, spelled_out
from memories.index.dates import MONTHS

# The first pattern that matches gives the category.
_NAMED_BY = {
    "violation": cue(
        r"""violat\w+|breach\w*|non-?compliant
        |(?:against|breaks?|broke|ignor\w+|bypass\w+) (?:\w+ ){0,3}(?:polic\w+|rules?|conventions?|guidelines?|standards?)"""
    ),
    "task": cue(r"todo|to-do|action item|still (?:needs?|ha(?:ve|s)) to"),
    "decision": cue(r"decided|decision|agreed|settled on|chose|opted|(?:go|going|went) with"),
    "pattern": cue(
        r"work(?:s|ed) (?:\w+ )?(?:well|best)(?! for me)|best practice|workaround|the (?:fix|trick) (?:is|was)"
    ),
    "reference": cue(r"https?://\S+|www\.\S+|documented (?:in|at)"),
    "instruction": cue(r"^(?:please )?(?:always|never|do not|only|avoid|make sure)|from now on|must"),
}
_DATED = cue(rf"(?:on|for) (?:\d\w* (?:of )?)?(?:{'|'.join(MONTHS)})|\d{{4}}-\d\d-\d\d")
# People say these on purpose, to have them kept.
DELIBERATE = frozenset({"violation", "task", "decision", "pattern", "reference"})


def category_of(statement: str, sort: SentenceTypes) -> str:
    plain = spelled_out(statement)
    named = next((category for category, pattern in _NAMED_BY.items() if pattern.search(plain)), None)
    likeliest = max((sort.fact, "fact"), (sort.rule, "preference"), (sort.temporary, "event"))[1]
    return named or ("event" if likeliest == "fact" and _DATED.search(plain) else likeliest)
