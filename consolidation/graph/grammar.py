"""Reads facts from the parse of English sentences: lasting relations between two entities, in the active voice.

Any verb in the present tense gives one. The past tells of events, so only those that leave a lasting state count.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from consolidation.distil.language import word_set
from consolidation.graph import mood
from consolidation.graph.material import Entity, GraphFindings, GraphText, StatedFact
from consolidation.graph.names import Sentence, may_hold_names, read_sentences
from consolidation.graph.phrases import Phrases, typed
from memories.graph.predicates import is_common
from memories.graph.triples import ALIAS_OF, key_of
from memories.index.dates import periods
from memories.index.languages import is_foreign

# An event that stays true, by its verb.
_DEEDS = {
    "found": "founded",
    "create": "created",
    "build": "built",
    "write": "wrote",
    "design": "designed",
    "develop": "developed",
    "acquire": "acquired",
    "replace": "replaced",
}
# An event, and the state that it begins. With "from", it also ends that state with another.
_BEGINNINGS = {
    "join": "works_at",
    "start_at": "works_at",
    "marry": "married_to",
    "take_over": "owns",
    "adopt": "uses",
    "switch_to": "uses",
    "migrate_to": "uses",
    "move_to": "lives_in",
    "relocate_to": "lives_in",
}
_ENDINGS = {"leave": "works_at", "quit": "works_at", "resign_from": "works_at", "drop": "uses", "divorce": "married_to"}
# A role that is better said as a verb, so that "the owner of Billing" and "owns Billing" are one fact.
_ROLES = {
    "owner": "owns",
    "manager": "manages",
    "boss": "manages",
    "supervisor": "manages",
    "lead": "leads",
    "leader": "leads",
    "head": "heads",
    "maintainer": "maintains",
    "mentor": "mentors",
    "founder": "founded",
    "creator": "created",
    "author": "wrote",
    "employer": "employs",
    "supplier": "supplies",
}
_PAST_ROLES = word_set("former previous ex old")
_UNSURE_ROLES = word_set("future next potential possible prospective likely proposed")
_PREPOSITIONS = word_set("on in at to for from with of into against under")
# Wishes and feelings of the moment relate nothing.
_PASSING = word_set("want hope wish plan say tell ask think mean thank miss see get go come seem wait return raise")


def read(texts: Sequence[GraphText]) -> list[GraphFindings]:
    texts = [replace(text, sentences=[part for each in text.sentences for part in _clauses(each)]) for text in texts]
    wanted = [each for text in texts for each in text.sentences if may_hold_names(each) and not is_foreign(each)]
    parsed = dict(zip(wanted, read_sentences(wanted), strict=True))
    return [_findings(text, parsed) for text in texts]


def _clauses(sentence: str) -> list[str]:
    """Split at semicolons, unless a condition or a question covers the whole sentence."""
    return [sentence] if mood.is_open(sentence) or re.search(r"\b[Ii]f\b", sentence) else sentence.split("; ")


def _findings(text: GraphText, parsed: dict[str, Sentence]) -> GraphFindings:
    found, topic = GraphFindings(), None
    for written in text.sentences:
        if not (sentence := parsed.get(written)):
            topic = _opening_name(written)
            continue
        reader = _Reader(Phrases(sentence, text, topic), text.said_on)
        facts = [] if mood.is_open(written) else list(reader.facts())
        found.facts += facts
        found.names += reader.names()
        topic = reader.topic(facts)
    found.facts = list({(key_of(f.subject.name), f.predicate, key_of(f.object.name)): f for f in found.facts}.values())
    return found


def _opening_name(sentence: str) -> Entity | None:
    opening = re.match(r"(?!(?:It|This|That|There|Here|He|She|What)\b)([A-Z]\w+) is (?:an?|our|the|my) ", sentence)
    return Entity(opening[1]) if opening else None


def _third_person(verb: str) -> str:
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return "has" if verb == "have" else verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


class _Reader:
    def __init__(self, phrases: Phrases, today: date) -> None:
        self.phrases, self.sentence, self.words, self.today = phrases, phrases.sentence, phrases.sentence.words, today

    def facts(self) -> Iterator[StatedFact]:
        for place, word in enumerate(self.words):
            is_verb = word.pos in ("VERB", "AUX") and word.dep not in ("aux", "auxpass")
            if is_verb and mood.is_asserted(self.sentence, place):
                yield from map(self._typed, filter(_relates_two, self._of_clause(place)))
            elif word.dep == "appos":
                yield from map(self._typed, filter(_relates_two, self._of_apposition(place)))

    def names(self) -> list[Entity]:
        """Not "the URL" or "an API": an acronym with an article is an ordinary noun."""
        return [
            Entity(name.text, "person" if name.label == "PERSON" and " " in name.text else "")
            for place, name in self.sentence.names.items()
            if not (name.text.isupper() and self.sentence.text_at(place - 1) in ("a", "an", "the"))
        ]

    def topic(self, facts: Sequence[StatedFact]) -> Entity | None:
        roots = (place for place, word in enumerate(self.words) if word.dep == "ROOT")
        subjects = [each for root in roots for each in self.phrases.entities(self._subject(root))]
        if len(subjects) != 1:
            return None
        ends = (end for fact in facts for end in (fact.subject, fact.object) if end.name == subjects[0].name)
        return next(ends, Entity(subjects[0].name))

    @staticmethod
    def _typed(fact: StatedFact) -> StatedFact:
        subject, object = typed(fact.subject, fact.predicate, "subject"), typed(fact.object, fact.predicate, "object")
        return fact._replace(subject=subject, object=object)

    def _subject(self, verb: int) -> int | None:
        own = self.sentence.child(verb, "nsubj", "nsubjpass")
        return self._subject(self.words[verb].head) if own is None and self.words[verb].dep == "conj" else own

    def _auxiliaries(self, verb: int) -> list[int]:
        """In "is owned and maintained", the second verb shares the first's."""
        own, word = self.sentence.children(verb, "aux", "auxpass"), self.words[verb]
        shares = word.dep == "conj" and word.tag != "VBZ" and self.sentence.child(verb, "nsubj", "nsubjpass") is None
        return self._auxiliaries(word.head) if shares and not own and word.tag != "VBD" else own

    def _of_clause(self, verb: int) -> Iterator[StatedFact]:
        sentence, word = self.sentence, self.words[verb]
        subject, auxiliaries = self._subject(verb), [self.words[each] for each in self._auxiliaries(verb)]
        since, until = mood.days_of(sentence, verb, self.today)
        modals = {each.lemma for each in auxiliaries if each.tag in ("MD", "TO")}
        # What will be is a plan, unless it has a date.
        if subject is None or (modals and not (modals == {"will"} and since)):
            return
        # "Customers use": one name takes a singular verb.
        if word.tag == "VBP" and subject in sentence.names and not sentence.children(subject, "conj"):
            return
        is_denied = mood.is_denied(sentence, verb) or (
            word.dep == "conj" and word.tag in ("VB", "VBN") and mood.is_denied(sentence, word.head)
        )
        is_past = mood.is_past(sentence, min([verb, *self._auxiliaries(verb)]))
        is_done = (
            is_past or word.text == "quit" or (word.tag == "VBN" and [each.lemma for each in auxiliaries] == ["have"])
        )
        is_passive = word.tag == "VBN" and any(each.lemma in ("be", "get") for each in auxiliaries)
        if word.lemma in ("use", "stop") and (ended := sentence.child(verb, "xcomp")) is not None and is_done:
            if not is_denied and not is_passive:
                yield from (each._replace(is_denial=True) for each in self._state(subject, ended, is_passive=False))
            return
        changes = [] if is_denied else list(self._change(subject, verb, is_passive=is_passive))
        if changes and (is_done or is_passive or since):
            named = periods(mood.clause_text(sentence, verb), self.today)
            yield from (each._replace(since=since or (named[0].start if named else None)) for each in changes)
        elif not changes and (not is_past or until or word.lemma == "become"):
            for fact in self._state(subject, verb, is_passive=is_passive):
                is_habit = not (is_done or word.tag == "VBG" or self._names_a_day(verb))
                is_state = is_common(fact.predicate) and word.lemma not in ("call", "talk")
                if is_state or is_habit or since or word.lemma == "be":
                    yield fact._replace(is_denial=is_denied or fact.is_denial, since=since, until=until)

    def _names_a_day(self, verb: int) -> bool:
        clause = mood.clause_text(self.sentence, verb)
        return bool(periods(clause, self.today) or re.search(r"\bon \w+day\b|\bat \d", clause))

    def _complements(self, verb: int) -> Iterator[tuple[str, int]]:
        """The verb's object, or else what follows its prepositions, each with the words that lead to it."""
        sentence = self.sentence
        particle = "".join(f"_{sentence.text_at(each)}" for each in sentence.children(verb, "prt"))
        direct = sentence.child(verb, "dobj")
        if direct is not None:
            yield particle, direct
        for preposition in (each for each in sentence.children(verb, "prep", "dative") if each > verb):
            if direct is None and (target := sentence.child(preposition, "pobj")) is not None:
                yield f"{particle}_{sentence.text_at(preposition)}", target
        # "owns and maintains Billing"
        if sentence.text_at(verb + 1) == "and" and verb + 2 in sentence.children(verb, "conj"):
            yield from self._complements(verb + 2)

    def _after(self, place: int, *prepositions: str) -> list[Entity]:
        sentence = self.sentence
        found = (each for each in sentence.children(place, "prep", "agent") if sentence.text_at(each) in prepositions)
        return [entity for each in found for entity in self.phrases.entities(sentence.child(each, "pobj"))]

    def _agents(self, verb: int) -> list[Entity]:
        shared = [each for each in self.sentence.children(verb, "conj") if each == verb + 2]
        return [each for place in (verb, *shared) for each in self._after(place, "by")]

    def _change(self, subject: int, verb: int, *, is_passive: bool) -> Iterator[StatedFact]:
        lemma, subjects = self.words[verb].lemma.removeprefix("co-"), self.phrases.entities(subject)
        lemma = "found" if self.words[verb].text.endswith("founded") else lemma
        pairs = [
            (lemma + link, each, other)
            for link, target in self._complements(verb)
            for each in subjects
            for other in self.phrases.entities(target)
        ]
        if is_passive:
            particle = "_over" if self.sentence.text_at(verb + 1) == "over" else ""
            pairs += [(lemma + particle, agent, each) for agent in self._agents(verb) for each in subjects]
        objects = [target for _, target in self._complements(verb)]
        origins = [
            self.phrases.entities(at + 1) for at in range(verb, len(self.words)) if self.words[at].text == "from"
        ]
        if lemma in ("switch", "migrate", "move", "relocate"):
            # The parser may hang "to" on the name after "from".
            pairs += [(f"{lemma}_to", a, b) for at in objects for a in subjects for b in self._after(at, "to")]
        if lemma == "hand" and not is_passive:
            yield from self._handover(subjects, verb)
        for event, doer, target in pairs:
            if event in _DEEDS and self.words[verb].tag != "VBZ":
                yield StatedFact(doer, _DEEDS[event], target)
            elif event == "hire":
                yield StatedFact(target, "works_at", doer)
            elif event in _ENDINGS and target.type != "place":
                yield StatedFact(doer, _ENDINGS[event], target, is_denial=True)
            elif predicate := _begun(event, target):
                yield StatedFact(doer, predicate, target)
                for origin in (each for group in origins for each in group):
                    ends = (origin, target) if event == "take_over" else (doer, origin)
                    yield StatedFact(ends[0], predicate, ends[1], is_denial=True)

    def _handover(self, givers: list[Entity], verb: int) -> Iterator[StatedFact]:
        """As in "Tom handed Billing over to Lena"."""
        takers = [self.phrases.entities(at + 1) for at in range(verb, len(self.words)) if self.words[at].text == "to"]
        for thing in self.phrases.entities(self.sentence.child(verb, "dobj")) if takers and takers[0] else ():
            yield from (StatedFact(each, "owns", thing) for each in takers[0])
            yield from (StatedFact(each, "owns", thing, is_denial=True) for each in givers)

    def _state(self, subject: int, verb: int, *, is_passive: bool) -> Iterator[StatedFact]:
        sentence, word, subjects = self.sentence, self.words[verb], self.phrases.entities(subject)
        if word.lemma in ("be", "become", "remain"):
            yield from self._of_copula(subject, verb)
            return
        if word.lemma in _PASSING or not word.lemma.isalpha():
            return
        active = _third_person(word.lemma)
        if is_passive and (agents := self._agents(verb)):
            following = sentence.text_at(verb + 1)
            active += f"_{following}" if following in ("after", "up", "over", "on") else ""
            yield from (StatedFact(agent, active, each) for agent in agents for each in subjects)
            return
        for link, target in self._complements(verb):
            objects = self.phrases.entities(target)
            predicate = (word.text if is_passive else active) + link
            is_plain = link.rpartition("_")[2] in _PREPOSITIONS or is_common(predicate) or not (link or is_passive)
            if objects:
                # In "calendar feeds in Google refresh daily", the sentence goes on: "feeds" was no verb.
                goes_on = any(each.pos in ("NOUN", "VERB") for each in self.words[target + 1 : target + 2])
                # Nor are there verbs in a heading such as "First steps with Celery".
                goes_on |= bool(link) and not is_passive and not sentence.text.endswith((".", "!"))
                if is_common(predicate) or (is_plain and not goes_on and word.lemma != "have"):
                    yield from (StatedFact(each, predicate, other) for each in subjects for other in objects)
                return
            if not link and not is_passive and not objects:
                yield from self._through_noun(subjects, verb, target)

    def _through_noun(self, subjects: list[Entity], verb: int, noun: int) -> Iterator[StatedFact]:
        """As in "sends events to Kafka"."""
        sentence, action = self.sentence, _third_person(self.words[verb].lemma)
        preposition = sentence.text_at(noun + 1)
        if noun in sentence.names or self.words[noun].pos != "NOUN" or preposition not in ("to", "in", "from", "on"):
            return
        if self.words[noun].lemma == "dependency":
            predicate = "depends_on"
        elif action != "has" and all(sentence.text_at(each) in ("its", "all") for each in range(verb + 1, noun)):
            predicate = f"{action}_{sentence.text_at(noun)}_{preposition}"
        else:
            return
        objects = self.phrases.entities(sentence.child(noun + 1, "pobj"))
        yield from (StatedFact(each, predicate, other) for each in subjects for other in objects)

    def _of_copula(self, subject: int, verb: int) -> Iterator[StatedFact]:
        sentence, subjects = self.sentence, self.phrases.entities(subject)
        for complement in sentence.children(verb, "attr"):
            if complement in sentence.names and subject not in sentence.names:
                yield from self._in_role(self.phrases.entities(complement), subject)
            else:
                yield from self._in_role(subjects, complement, verb)
        for adjective in sentence.children(verb, "acomp"):
            for preposition in ("for", "to", "in", "on", "of", "with"):
                predicate = f"{sentence.text_at(adjective)}_{preposition}".replace("dependent", "depends")
                objects = self._after(adjective, preposition) if is_common(predicate) else []
                yield from (StatedFact(each, predicate, other) for each in subjects for other in objects)
        if [sentence.text_at(verb + 1 + step) for step in range(6)].count("charge"):
            charge = [word.text for word in self.words].index("charge", verb)
            yield from (
                StatedFact(each, "in_charge_of", other) for each in subjects for other in self._after(charge, "of")
            )
        if sentence.child(verb, "attr", "acomp") is None:
            teams = [each for each in self._after(verb, "on", "in") if each.type == "team"]
            yield from (StatedFact(each, "member_of", team) for each in subjects for team in teams)

    def _of_apposition(self, place: int) -> Iterator[StatedFact]:
        """As in "Lena, the owner of Billing" and "Billing's owner, Lena"."""
        head, names = self.words[place].head, self.sentence.names
        if (place in names) != (head in names):
            name, role = (place, head) if place in names else (head, place)
            yield from self._in_role([each] if (each := self.phrases.entity(name)) else [], role)

    def _in_role(self, holders: list[Entity], noun: int, verb: int | None = None) -> Iterator[StatedFact]:
        """As in "the CTO of Larkspur", "Maya's brother" and "a designer at Pinecrest"."""
        sentence = self.sentence
        modifiers = {sentence.text_at(each) for each in sentence.children(noun, "amod", "det", "compound", "neg")}
        if noun in sentence.names or self.words[noun].pos not in ("NOUN", "PROPN") or modifiers & _UNSURE_ROLES:
            return
        role = sentence.text_at(noun)
        role = role.removesuffix("s") if role.removesuffix("s") in _ROLES else role
        compound = [
            sentence.text_at(each) for each in sentence.children(noun, "compound") if each not in sentence.names
        ]
        is_verbal = role in _ROLES and not (role == "manager" and compound)
        predicate = _ROLES[role] if is_verbal else "_".join([*compound[-1:], role, "of"])
        owners = [each for at in sentence.children(noun, "poss") if (each := self.phrases.entity(at))]
        targets = [(predicate, each) for each in (*owners, *self._after(noun, "of"))]
        if role in _ROLES:
            targets += [(predicate, each) for each in self._after(noun, "for", "on")]
        places = (noun,) if verb is None else (noun, verb)
        targets += [("works_at", each) for at in places for each in self._after(at, "at")]
        teams = (each for at in places for each in self._after(at, "on", "in") if each.type == "team")
        targets += [("member_of", each) for each in teams if role not in _ROLES]
        is_denial = bool(modifiers & (_PAST_ROLES | {"no", "not"}))
        yield from (StatedFact(each, link, target, is_denial) for each in holders for link, target in targets)


def _begun(event: str, target: Entity) -> str | None:
    if event == "join" and target.type == "team":
        return "member_of"
    if event == "move_to" and target.type != "place":
        return "member_of" if target.type == "team" else "moved_to"
    return _BEGINNINGS.get(event)


def _relates_two(fact: StatedFact) -> bool:
    """Drop a fact that relates a name to itself, or that would merge two names, which only a caller may do."""
    return key_of(fact.subject.name) != key_of(fact.object.name) and fact.predicate != ALIAS_OF
