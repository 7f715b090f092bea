"""Recognises a fault or a minor ailment. It names no end, and is worded like a lasting fact, but it soon passes."""

import re

from consolidation.distil.language import content_stems, cue, spelled_out, without_lead_in

# What may follow the name of a trouble. A noun may not: "a cold room" is none, nor is "down the road".
_ENDS = r"(?=\W*$| (?:again|now|today|still|at|on|in|since|this|after|from|for|with|when|right)\b)"
_DEGREE = r"(?:(?:still|now|currently|just|completely|totally|really|very|all|also|badly) )*"
_TROUBLE = cue(
    rf"""(?:have|has|having|got|caught|down with) (?:(?:an?|the|another|bit of a) )?
    (?:(?:bad|nasty|slight|terrible|awful|slow|heavy) )?
    (?:flat (?:\w+ )?(?:t[yi]res?|battery)|puncture|leak|outage|power cut
    |(?:broken|cracked|dead|faulty|blocked|leaking) (?!home|heart)\w+
    |cold|cough|flu|fever|hangover|(?:head|tooth|ear|stomach ?)ache|sore throat|runny nose|stomach bug){_ENDS}
    |(?:is|are|am|was|were|been|got|went|arrived) {_DEGREE}
    (?:down|broken|cracked|jammed|stuck|blocked|clogged|faulty|leaking|failing|crashing|unresponsive|unreachable
    |suspended|declined|delayed|locked out(?: of \w+ \w+)?|out of order|playing up){_ENDS}
    |(?:build|ci|pipeline|tests?) (?:is|are|went) {_DEGREE}red
    |(?:battery|phone|laptop|t[yi]res?) (?:is|are|went) {_DEGREE}(?:dead|flat)
    |(?:will|does|is|are) not (?:start|boot|charg|load|open|connect|sync|respond|turn)(?:e|ing)?(?: on| up| off)?\W*$
    |can not (?:log|sign) ?in|keeps? (?:on )?(?:crash|freez|dropp|fail|restart|disconnect|cutt|tim)ing"""
)
_LASTS = cue(
    r"""always|never|every|often|usually|whenever|unless|if|chronic\w*|permanent\w*|for good|from now on|by design
    |years?|since \d{4}|(?:mon|tues|wednes|thurs|fri|satur|sun)days|weekends|nights|(?:at|over) ?night"""
)
_CONSEQUENCE = re.compile(r",? so\b.*", re.IGNORECASE)
_JOINT = re.compile(r"[,;:]|[.!] |\b(?:and|but|because)\b", re.IGNORECASE)


def is_passing_trouble(statement: str) -> bool:
    """Whether it tells of nothing else: "I have a cold, so I am at home" does, "I have asthma and a cold" does not."""
    plain = spelled_out(without_lead_in(statement))
    parts = [part.strip() for part in _JOINT.split(_CONSEQUENCE.sub("", plain)) if content_stems(part)]
    return bool(parts) and all(map(_TROUBLE.search, parts)) and not _LASTS.search(plain)
