"""Which entity a noun phrase stands for, if any, and of what type it is."""

from consolidation.distil.language import word_set
from consolidation.graph.material import Entity, GraphText
from consolidation.graph.names import Sentence
from memories.graph.entities import type_by_form
from memories.graph.predicates import family_of
from memories.models import EntityType
from memories.speakers import USER_SPEAKERS

# With one of these, a description such as "the billing service" names one thing for good.
_NAMING_NOUNS = word_set(
    "team squad department group service app application platform system project product server cluster database "
    "engine worker library repo repository page site office queue module tool bot"
)
# A team has only one of these, so "the gateway" is enough.
_SINGULAR_NOUNS = word_set("api gateway scheduler indexer pipeline website portal dashboard backend frontend warehouse")
_POINTING = word_set("new old other same first second last next previous current whole entire right wrong own former")
_TYPE_BY_LABEL = {
    "PERSON": EntityType.PERSON,
    "ORG": EntityType.ORGANISATION,
    "GPE": EntityType.PLACE,
    "LOC": EntityType.PLACE,
}


class Phrases:
    def __init__(self, sentence: Sentence, text: GraphText, topic: Entity | None) -> None:
        """`topic` is the subject of the sentence before, which "she" or "it" points back to."""
        self.sentence, self._text, self._topic = sentence, text, topic

    def entities(self, place: int | None) -> list[Entity]:
        """Those of "Redis, Kafka and S3". A choice, such as "Redis or Kafka", settles none."""
        if place is None:
            return []
        sentence, members = self.sentence, [place]
        for member in members:
            members += [each for each in sentence.children(member, "conj") if sentence.words[each].pos != "VERB"]
            # The parser may take the second of a list for another name of the first.
            if member in sentence.names:
                listed = (each for each in sentence.children(member, "appos") if each in sentence.names)
                members += [each for each in listed if sentence.children(each, "conj")]
        joints = {sentence.text_at(each) for member in members for each in sentence.children(member, "cc", "preconj")}
        if joints & {"or", "nor", "either", "neither"}:
            return []
        return [entity for member in members if not self._is_excluded(member) and (entity := self.entity(member))]

    def entity(self, place: int) -> Entity | None:
        sentence, word = self.sentence, self.sentence.words[place]
        determiners = {sentence.text_at(each) for each in sentence.children(place, "det", "poss")}
        name = sentence.names.get(place)
        if (name.text.lower() if name else word.text) in USER_SPEAKERS and (name or determiners == {"the"}):
            return _person(self._text.person) if self.apposed_name(place) is None else None
        if name:
            # "a URL" is one of many.
            is_one_of_many = determiners & {"a", "an", "no", "any", "each", "every", "some"}
            # "Ownership of Billing" has its capital from the sentence.
            is_noun = place == 0 and " " not in name.text and sentence.text_at(1) == "of"
            if (
                is_one_of_many
                or is_noun
                or any(each in sentence.names for each in sentence.children(place, "compound"))
            ):
                return None
            return Entity(name.text, _TYPE_BY_LABEL.get(name.label, ""))
        if word.pos == "PRON":
            return self._pointed_at(place)
        if (apposed := self.apposed_name(place)) is not None:
            return self.entity(apposed)
        return self._described(place) if determiners <= {"the", "our"} else None

    def apposed_name(self, place: int) -> int | None:
        """The name in "my sister Anna" and "our CFO, Denise Ward"."""
        beside = self.sentence.children(place, "appos", "npadvmod")
        return next((each for each in beside if each in self.sentence.names), None)

    def _is_excluded(self, place: int) -> bool:
        return self.sentence.text_at(self.sentence.subtree(place)[0] - 1) == "not" or bool(
            self.sentence.children(place, "neg")
        )

    def _pointed_at(self, place: int) -> Entity | None:
        sentence, word = self.sentence, self.sentence.words[place]
        if word.text in ("i", "me", "my"):
            return _person(self._text.speaker)
        clause = sentence.words[word.head]
        if word.text in ("who", "which", "that") and clause.dep == "relcl":
            return self.entity(clause.head) if sentence.words[clause.head].pos != "PRON" else None
        if not self._topic or place > 0:
            return None
        if word.text in ("he", "she") and self._topic.type in ("", EntityType.PERSON):
            return Entity(self._topic.name, EntityType.PERSON)
        return self._topic if word.text == "it" and self._topic.type != EntityType.PERSON else None

    def _described(self, place: int) -> Entity | None:
        sentence = self.sentence
        if sentence.text_at(place) not in _NAMING_NOUNS | _SINGULAR_NOUNS:
            return None
        start = place
        while start and place - start < 3 and sentence.words[start - 1].dep in ("compound", "amod", "nmod"):
            start -= 1
        parts = [
            sentence.names[at].text if at in sentence.names else sentence.text_at(at) for at in range(start, place)
        ]
        is_definite = sentence.text_at(start - 1) in ("the", "our") or start in sentence.names
        if (
            not (parts or sentence.text_at(place) in _SINGULAR_NOUNS)
            or not is_definite
            or _POINTING.intersection(parts)
        ):
            return None
        name = " ".join([*parts, sentence.text_at(place)])
        return Entity(name, type_by_form(name) or EntityType.THING)


def _person(name: str) -> Entity | None:
    return Entity(name, EntityType.PERSON) if name else None


def typed(entity: Entity, predicate: str, end: str) -> Entity:
    """The entity with its type: from the form of its name if possible, else from its role in the fact, else from the
    recogniser.
    """
    expected = getattr(family_of(predicate), end)
    is_full_name = entity.type == EntityType.PERSON and " " in entity.name
    if by_form := type_by_form(entity.name):
        return entity._replace(type=by_form)
    if expected == EntityType.PERSON and predicate in ("owns", "maintains", "runs", "handles") and not is_full_name:
        # Firms and systems do these too.
        return entity._replace(type=expected if entity.type == expected or " " in entity.name else "")
    return entity._replace(type=expected or (entity.type if is_full_name else ""))
