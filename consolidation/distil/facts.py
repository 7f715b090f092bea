"""Finds the sentences that will still matter after the run, by general cues of English."""

import re
from collections.abc import Iterable
from dataclasses import replace

from consolidation.distil.language import (
    MONTHS,
    WEEKDAYS,
    content_stems,
    cue,
    sentences,
    specifics,
    spelled_out,
    without_lead_in,
    word_set,
    words,
)
from consolidation.distil.material import Fact, Source

WORTH_KEEPING = 2.0
# An assistant's long answer is mostly general explanation, which it can give again.
LONG_ANSWER_CHARACTERS = 700
MOST_FACTS_PER_LONG_ANSWER = 3

EXPLICIT_CORRECTION = cue(
    r"""^actually|^correction|^no,|^nope,|^wait,|^update:|(?:that|this) (?:is|was) (?:wrong|incorrect|not right|outdated)
    |i was wrong|i misspoke|i meant|scratch that|my mistake|to correct|let me correct|i stand corrected"""
)
_CONTRAST = cue(r"(?<=, )not(?! (?:yet|sure|really|quite|now|much|bad|just|only))")
_DATE = cue(
    rf"""{"|".join(WEEKDAYS)}|{"|".join(month for month in MONTHS if month != "may")}|\d+(?:st|nd|rd|th)? may|may \d+
    |tomorrow|tonight|yesterday|(?:next|last|this) (?:week|weekend|month|year|quarter|sprint)|\d{{4}}-\d\d-\d\d
    |\w+ (?:days|weeks|months|years) ago|in \w+ (?:days|weeks|months)|the \d+(?:st|nd|rd|th)"""
)
# The first cue that matches names the category.
_CUES = {
    "violation": cue(
        r"""violat\w+|breach\w*|non-?compliant
        |(?:against|breaks?|broke|ignor\w+|bypass\w+) (?:\w+ ){0,3}(?:polic\w+|rules?|conventions?|guidelines?|standards?)"""
    ),
    "task": cue(
        r"""todo|to-do|remind (?:me|us) (?:to|about)|action item|follow[- ]up
        |still (?:needs?|ha(?:ve|s) to|open|pending|outstanding)
        |(?:do not forget|remember) to|(?:needs?|has|have) to be \w+ed|not (?:\w+ ){1,2}yet|yet to be|left to do"""
    ),
    "decision": cue(
        r"""decided|decision|(?:we|team|they) (?:have )?agreed|let'?s (?:go with|use|stick|keep|switch|adopt|drop)
        |(?:going|go|went|stick|sticking) with|settled on|chose|chosen|opted|standardi[sz]ed|we (?:have )?picked
        |we (?:will|are going to) (?:use|move|keep|switch|adopt|drop|migrate|stay)|signed off
        |(?:switched|migrated|switching|migrating) (?:\w+ ){0,4}(?:to|from)|we (?:have )?(?:dropped|adopted|replaced)"""
    ),
    "pattern": cue(
        r"""work(?:s|ed) (?:\w+ )?(?:well|best)|keep (?:doing|using)|best practice|the right way|approved|convention
        |(?:this|that|the same) (?:pattern|approach)|fixed (?:it|by)|solved (?:it|by)|the (?:fix|trick|solution) (?:is|was)
        |workaround"""
    ),
    "instruction": cue(
        r"""(?<!\bis )(?<!\bam )(?<!\bnot )(?<!\bhave )(?:always|never)(?! (?:mind|been|too|gets|forget|give up|know))|from now on
        |next time|lessons? learn(?:ed|t)
        |going forward|in (?:the )?future|must(?! (?:have (?:been|felt)|feel|be (?:so|really)))
        |(?:^|please |, )do not(?! (?:worry|know|hesitate|give up))
        |make sure|not allowed|forbidden|mandatory|required|whenever|every time|ha(?:s|ve) to(?! (?:ask|go|run|say|think))
        |should (?:only|not|go|be \w+ed)|^avoid|^only|^stop \w+ing|instead|rather than"""
    ),
    "preference": cue(
        r"""prefer\w*|would rather|favou?rite|allergic|intolerant|vegan|vegetarian|works? best for|call me
        |(?:i|we|he|she|user|customer) (?:really |do not |does not )?(?:likes?|loves?|hates?|enjoys?|dislikes?)
        (?! (?:it|that|this|how|the way|your?)\b)
        |(?<=\w )(?:likes|loves|hates|enjoys|dislikes|does not like)(?! (?:it|that|this)\b)
        |can not stand|would like (?:to (?:receive|be \w+ed)|all)|i (?:usually|mostly|normally|tend to)"""
    ),
    "reference": cue(
        r"""https?://\S+|www\.\S+|[\w.+-]+@[\w-]+\.[\w.]+|[\w.-]+/[\w./-]+\.\w+|documented (?:in|at)
        |(?:is|are) (?:stored|kept|defined|located|configured) (?:in|at|under)|(?:ticket|issue|case) #?[A-Z]*-?\d+"""
    ),
}
_CAUSE = cue(r"because|caused by|root cause|due to|turns out|comes from|the (?:reason|problem|issue|bug) (?:is|was)")
_STATE = cue(
    r"""is|are|has|have|was|were|uses?|needs?|requires?|runs?|lives?|works?|owns?|takes?|costs?|gets?|can|only|will be
    |does not|do not|(?-i:[a-z]{2,}[^su\W]s) (?:the|an?|on|in|at|to|for|from|with|after|every|all|\d+)"""
)
_CHANGE = cue(
    r"""(?<=\w )(?<!^i )(?<!^i have )(?:moved|relocated|joined|left|quit|married|divorced|retired|graduated|became
    |founded|bought|sold|adopted|hired|promoted|renamed|changed|started (?:at|as|working)|took over|no longer|now (?:\w+s))"""
)
_OWN_LIFE = cue(
    r"^(?:i|we)(?: \w+ly)? (?!(?:can|could|will|would|should|see|think|guess|mean|need|want|was|did)\b)\w+|my|our"
)
_DONE_FOR_YOU = cue(r"^i (?:have )?(?:\w+ed|sent|set|put)")

_PLEASANTRY = cue(
    r"""thanks?|thank you|sorry|apolog\w+|welcome|glad|happy to|my pleasure|no (?:problem|worries)|congrat\w+|cheers|bye
    |good (?:morning|afternoon|evening|luck|to know|catch|find|question|point|idea)|have a (?:\w+ )?(?:day|evening|one|weekend)
    |(?:sounds?|looks?) (?:good|great|like|right|fine)|makes sense|hope|appreciate\w*|anything else|let (?:me|us) know
    |feel free|bear with|(?:a|one) (?:moment|sec|second|minute|bit)|hang on|i understand|talk soon|see you|take care|lol|haha
    |long time no|keep (?:it )?up|keep going|you are right"""
)
_FEELING = cue(
    r"""awesome|amazing|wonderful|lovely|great|nice|cool|fantastic|beautiful|helpful|worried|frustrat\w+|annoy\w+|excit\w+
    |scary|proud|embarrass\w+|weird|strange|odd|interesting|suspicious|stuck|trouble|crazy|mad|fun|incredible|joy|happy|gorgeous|inspir\w+
    |rewarding|grateful|thankful|lucky|blessed|tough|feel\w*|felt|so much|such an?|truly|totally|definitely|the best|believe
    |passion\w*|peaceful\w*|vibes?|journey|stuff|things|kind of|really
    |so (?!that|we|i|it|the|you)\w+(?=[.!,]| and)|make a \w* ?difference"""
)
_NARRATION = cue(
    r"""^let me|^let'?s (?:see|look|try|start|check|take)|^(?:now |first,? |next,? )?i (?:will|am going to|can|could|see)
    |^i am (?:now |still |just )?\w+ing|^here (?:is|are)
    |^(?:still |now )?(?:re-?)?\w+ing (?:it|the|them|now|that|this|with)(?! .*\b(?:\w+ed|is|was)\b)
    |right (?:now|away)|straight away|so far|at the moment|(?:tests?|build|checks?|ci) (?:now |all |are |is )*(?:pass\w*|green)
    |^i (?:want|need|would like) (?:to(?! (?:receive|be|get all))|a|an|some|help)
    |^we (?:need|are (?:trying|getting|seeing))|again|keeps \w+ing"""
)
# How things stand at this moment of the work, which the episode records.
_PROGRESS = cue(
    r"""^i (?:have )?(?:can see|see|(?:re-?)?ran|tried|checked|looked|searched|opened|read|tested|left|pushed|committed)
    |(?:\d+|no|two|three|several|some|a few) (?:\w+ )?(?:failures?|errors?|warnings?|comments?|matches|results?|runs)
    |(?:is|are) (?:now |still )?(?:failing|passing|running|at \d+(?![\d:]| ?[ap]m)|back (?:to|up)|green|red)
    |^(?:all|both|none|most|some|one|two|each) of (?:them|these|those)|^i have (?:two|three|a few|a couple)"""
)
_WORK_ON_CODE = cue(
    r"""^(?:then,? |next,? |now )?(?:i )?(?:have |also |just )*(?:added|changed|updated|bumped|increased|lowered|edited|ran
    |reran|built|rebuilt|wrote|rewrote|replaced|removed|renamed|refactored|tagged|installed|restarted)"""
)
_CODE = re.compile(r"`|\w/\w|\w\.[a-z]{2,4}\b|\w\(\)|\btests?\b")
_STILL_BROKEN = cue(r"still (?:fails|crashes|hangs|breaks|times out)")
# A sentence that ends by pointing back means nothing without the one before it.
_POINTS_BACK = re.compile(r"\b(?:for|do|of|with|about) (?:that|this|it)\W*$|\binstead\W*$", re.IGNORECASE)
# What the user wants done now is the run's task.
_REQUEST = cue(
    r"""^(?:please )?(?:add|fix|review|check|look|run|update|bump|write|make|find|show|tell|try|change|create|remove|delete
    |refactor|rename|explain|implement|build|open|send|give|go|set|move|investigate) (?!is|are|was|has)\w+
    |help\W*$|(?:i|we) (?:would like|want|need) (?:that|this|it|you)|(?:a|some|a few|couple of) (?:\w+ )?(?:questions?|requests?)"""
)
_ADVICE = cue(
    r"""you (?:can|may|should|will|would|want|do not need)|consider|ensure[sd]?|for (?:example|instance)|such as|allows you
    |helps?|it is (?:important|essential|crucial|a good idea)|the following|as follows|below|typically|generally"""
)
_ABOUT_LISTENER = cue(r"you|your|us|ourselves")
_HEADING = re.compile(r":\W*$|^\*\*|^(?:Step|Day|Week|Option) \d")
_HEDGE = cue(
    r"maybe|perhaps|might|probably|possibly|i (?:think|guess|wonder)|not sure|(?:we|you) could|what if|seems?|it depends"
)
_QUESTION = re.compile(
    r"[?？]\W*$|^(?:(?:can|could|would|will|do|did|should|shall|are|have) (?:you|we|i)|how (?:do|can|about)|what is|why is)\b",
    re.IGNORECASE,
)
_VAGUE_SUBJECTS = word_set("it that this these those there they either both everything nothing nobody something")
_NOUN_FOLLOWS = cue(
    r"(?:this|that|these|those|both) \w+(?<!\bis)(?<!\bwas) (?:is|are|has|have|needs?|uses?|must|should)"
)
_ERROR_OUTPUT = re.compile(r"^(?:\w*(?:Error|Exception)\b|ERROR|WARN|INFO|DEBUG|Traceback|\$ |[{\[<])")


def category_of(sentence: str) -> str:
    plain = spelled_out(without_lead_in(sentence))
    if EXPLICIT_CORRECTION.search(plain):
        return "correction"
    named = next((category for category, pattern in _CUES.items() if pattern.search(plain)), None)
    if named:
        return named
    if _CONTRAST.search(plain):
        return "correction"
    return "event" if _DATE.search(plain) else "fact"


def salience(sentence: str, source: Source) -> float:
    """How likely a sentence is to matter later. From `WORTH_KEEPING` up, it is a fact."""
    plain = spelled_out(without_lead_in(sentence))
    substance = len(content_stems(plain))
    if substance < 2 or _QUESTION.search(plain):
        return -2.0
    category = category_of(sentence)
    detail = len(specifics(plain))
    opening = words(plain)[0].casefold()
    evidence = (
        (2.0, category not in ("fact", "event")),
        (1.0, category == "event"),
        (1.5, _CAUSE.search(plain)),
        (1.0, detail > 0),
        (0.5, detail > 1),
        (1.0, _STATE.search(plain) or _CHANGE.search(plain)),
        (1.0, not source.by_assistant and _OWN_LIFE.search(plain)),
        (0.5, source.by_assistant and _DONE_FOR_YOU.search(plain)),
        (0.5, substance >= 4),
        (0.5, substance >= 5),
        (-1.0, substance == 2 and detail == 0),
        (-1.0, opening in _VAGUE_SUBJECTS and not _NOUN_FOLLOWS.match(plain)),
        (-2.5, _PLEASANTRY.search(plain)),
        (-1.0 * len(_FEELING.findall(plain)), True),
        (-0.5, plain.endswith("!")),
        (-1.0, detail == 0 and not (source.by_assistant or source.by_user) and _ABOUT_LISTENER.search(plain)),
        (-1.0, source.by_assistant and _ADVICE.search(plain)),
        (-1.5, _is_long_answer(source)),
        (-1.5, _HEADING.search(plain)),
        (-2.0, _NARRATION.search(plain) and not _is_promise(plain)),
        (1.0, _is_promise(plain)),
        (-2.0, source.by_assistant and _PROGRESS.search(plain)),
        (-4.5, source.by_assistant and category in ("fact", "reference") and _is_routine_step(plain)),
        (-2.0, _STILL_BROKEN.search(plain) and not _CAUSE.search(plain)),
        (-2.5, source.by_user and category in ("fact", "event", "reference") and _REQUEST.search(plain)),
        (-2.0, _HEDGE.search(plain)),
        (-3.0, source.by_tool or _ERROR_OUTPUT.search(plain)),
    )
    return sum(weight for weight, present in evidence if present)


def _is_routine_step(sentence: str) -> bool:
    """The episode records these, together with whether they worked; the repository has their result."""
    return bool(_WORK_ON_CODE.search(sentence) and _CODE.search(sentence) and not _CAUSE.search(sentence))


def _is_promise(sentence: str) -> bool:
    return sentence.casefold().startswith("i will ") and bool(_DATE.search(sentence))


def _is_long_answer(source: Source) -> bool:
    return source.by_assistant and len(source.text) > LONG_ANSWER_CHARACTERS


def find_facts(sources: Iterable[Source]) -> list[Fact]:
    """A tagged source is a fact as it stands; the others are read sentence by sentence."""
    found: list[Fact] = []
    for source in sources:
        if source.is_tagged:
            found.append(Fact(source.text, source.kind, (source.id,), method="tagged"))
        else:
            found.extend(_untagged_facts(source))
    return found


def _untagged_facts(source: Source) -> list[Fact]:
    found: list[Fact] = []
    announced_correction, previous = False, ""
    for sentence in sentences(source.text):
        plain = spelled_out(without_lead_in(sentence))
        is_sequel = found and previous.endswith(found[-1].text) and _POINTS_BACK.search(plain)
        previous = sentence
        if is_sequel and salience(sentence, source) >= WORTH_KEEPING:
            found[-1] = replace(found[-1], text=f"{found[-1].text} {sentence}")
        elif salience(sentence, source) >= WORTH_KEEPING and not _only_announces(plain):
            category = "correction" if announced_correction else category_of(sentence)
            found.append(Fact(without_lead_in(sentence), category, (source.id,)))
        announced_correction = _only_announces(plain)
    if _is_long_answer(source):
        best = sorted(found, key=lambda fact: -salience(fact.text, source))[:MOST_FACTS_PER_LONG_ANSWER]
        return [fact for fact in found if fact in best]
    return found


def _only_announces(sentence: str) -> bool:
    """Whether it is a bare "No, that's wrong.", which makes the next sentence the correction."""
    return bool(EXPLICIT_CORRECTION.search(sentence)) and len(content_stems(EXPLICIT_CORRECTION.sub("", sentence))) < 2


def corrects_explicitly(source: Source) -> bool:
    """Whether the writer, rather than a distiller, said that something earlier was wrong."""
    plain = (spelled_out(without_lead_in(sentence)) for sentence in sentences(source.text))
    return source.kind == "correction" or any(EXPLICIT_CORRECTION.search(s) or _CONTRAST.search(s) for s in plain)
