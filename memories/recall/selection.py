"""Chooses what to deliver from a ranking: each thing once, a sentence rather than its turn, and only what is relevant."""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

import numpy as np

from memories.index.traits import Trait
from memories.models import Kind
from memories.recall.changes import LEADERS
from memories.recall.experience import DEPTH, Experience
from memories.recall.rank import Hit, Ranking
from memories.recall.request import Search
from memories.speakers import ROLES, USER_SPEAKERS, is_assistant

# Summaries are long, so only the best few get a place, unless the search names its kinds.
MOST_OF_KIND = {Kind.EPISODE.value: 3, Kind.PROCEDURE.value: 2, Kind.OBSERVATION.value: 2, Kind.PROFILE.value: 0}
# And only if they fit the query this well, next to the best match: a procedure for another task misleads.
LEAST_SUMMARY_FIT = 0.55
# A turn that fits this many times better than any of its facts is wanted for the rest of its words.
BETTER_THAN_ITS_FACTS = 1.15
# The share of a turn's terms by which an episode has told it.
TOLD = 0.7
FEWEST_STEPS = 2
SHORT_REPLY_TERMS = 3


class Selection:
    def __init__(self, ranking: Ranking, experience: Experience, request: Search, excluded: set[UUID]) -> None:
        self._ranking, self._experience, self._request, self._excluded = ranking, experience, request, excluded
        # How many of the best hits `best` left out, because the prompt has them already.
        self.leaders_in_prompt = 0

    def best(self, wanted: int) -> list[Hit]:
        """More than are wanted, since a turn may come to nothing once its facts are taken out of it."""
        is_derived = self._ranking.pool.column("is_derived").any()
        count = (DEPTH if is_derived else 1) * wanted + len(self._excluded)
        hits = self._ranking.best(
            count, fold=not self._request.include_superseded, only_relevant=self._request.stops_early
        )
        hits = self._with_their_other_halves(hits)
        if is_derived and not self._request.kinds:
            hits = self._without_summaries_of_no_use(self._with_facts_before_their_turns(hits))
        self.leaders_in_prompt = sum(map(self._is_in_prompt, [hit for hit in hits if not hit.is_spoken_for][:LEADERS]))
        return [hit for hit in hits if self._is_wanted(hit)][:count]

    def _is_in_prompt(self, hit: Hit) -> bool:
        sources = self._experience.record(hit.memory_id).sources if hit.is_distilled else ()
        return not self._excluded.isdisjoint([hit.memory_id, *hit.duplicates, *sources[-1:]])

    def _is_wanted(self, hit: Hit) -> bool:
        is_whole = not (hit.passage.kind == Kind.PROCEDURE and self._experience.record(hit.memory_id).is_cut)
        return is_whole and not self._is_in_prompt(hit) and hit.relevance >= self._request.min_relevance

    def _with_their_other_halves(self, hits: Sequence[Hit]) -> list[Hit]:
        """An assistant's question comes with a user's short reply to it, and the reply with the question."""
        by_place = {hit.place: hit for hit in hits}
        placed: dict[int | None, Hit] = {}
        for hit in hits:
            placed.setdefault(hit.place, hit)
            if hit.place is not None and (other := self._other_half(hit.place)) is not None and other not in placed:
                placed[other] = by_place.get(other) or self._ranking.hit(other)
                placed[other].fit, placed[other].score = max(hit.fit, placed[other].fit), hit.score
        return list(placed.values())

    def _other_half(self, place: int) -> int | None:
        pool = self._ranking.pool
        speakers = pool.column("speaker")
        other = (
            pool.neighbour(place, 1 if is_assistant(speakers[place]) else -1)
            if speakers[place].casefold() in ROLES
            else None
        )
        if other is None:
            return None
        question, reply = (place, other) if is_assistant(speakers[place]) else (other, place)
        asks = is_assistant(speakers[question]) and pool.column("traits")[question] & Trait.ASKS
        is_short = (
            speakers[reply].casefold() in USER_SPEAKERS and pool.column("memory_length")[reply] <= SHORT_REPLY_TERMS
        )
        return other if asks and is_short and not pool.column("traits")[reply] & Trait.ASKS else None

    def _with_facts_before_their_turns(self, hits: Sequence[Hit]) -> list[Hit]:
        """A turn may rank high for the talk around it. Its best fact then takes that place."""
        placed: dict[UUID, Hit] = {}
        by_id = {memory_id: hit for hit in hits for memory_id in (hit.memory_id, *hit.duplicates)}

        def place_with_its_turn(fact: Hit) -> None:
            placed.setdefault(fact.memory_id, fact)
            for turn_id in self._experience.record(fact.memory_id).sources if fact.is_distilled else ():
                if turn_id not in placed and (turn := by_id.get(turn_id) or self._ranking.hit_of(turn_id)):
                    turn.is_spoken_for = (
                        turn.closeness <= BETTER_THAN_ITS_FACTS * fact.closeness or turn_id not in by_id
                    )
                    placed.setdefault(turn.memory_id, turn)

        for hit in hits:
            fact_ids = self._experience.facts_in(hit)
            facts = [fact for each in fact_ids if (fact := by_id.get(each) or self._ranking.hit_of(each))]
            best = max(facts, key=lambda fact: fact.closeness, default=None)
            if best and hit.closeness <= BETTER_THAN_ITS_FACTS * best.closeness:
                hit.is_spoken_for = True
                best.score = max(best.score, hit.score)
                place_with_its_turn(best)
            place_with_its_turn(hit)
        return list(placed.values())

    def _without_summaries_of_no_use(self, hits: Sequence[Hit]) -> list[Hit]:
        first_hand = {
            memory_id: hit
            for hit in hits
            if not hit.passage.is_derived
            for memory_id in (hit.memory_id, *hit.duplicates)
        }
        fitting, kept = self._fitting(hits), []
        taken: Counter[str] = Counter()
        for hit in hits:
            record, kind = self._experience.record(hit.memory_id), hit.passage.kind
            # Its turns are stored, and it adds no steps or outcome to them.
            only_repeats = (
                record.sources and kind != Kind.PROCEDURE and not record.has_outcome and record.steps < FEWEST_STEPS
            )
            passages = [
                first_hand[each]
                for each in record.sources
                if each in first_hand and first_hand[each].passage.kind != Kind.MESSAGE
            ]
            if kind not in MOST_OF_KIND and passages and hit.passage.is_derived and not record.rivals:
                # A fact that was read from a document's passage, which is delivered anyway.
                passages[0].duplicates.append(hit.memory_id)
            elif kind not in MOST_OF_KIND:
                kept.append(hit)
            elif only_repeats:
                for source in [first_hand[each] for each in record.sources if each in first_hand][:1]:
                    source.duplicates.append(hit.memory_id)
            elif taken[kind] < MOST_OF_KIND[kind] and hit.memory_id in fitting:
                taken[kind] += 1
                kept.append(hit)
        told: set[UUID] = set()
        for episode in (hit for hit in kept if hit.passage.kind == Kind.EPISODE):
            record = self._experience.record(episode.memory_id)
            turns = (first_hand[each] for each in record.sources if each in first_hand)
            # A message that its caller wrote keeps its own place, with its labels.
            own = [
                turn.memory_id
                for turn in turns
                if self._experience.record(turn.memory_id).is_turn and _tells(episode, turn)
            ]
            episode.duplicates += own
            told.update(own)
        return [hit for hit in kept if hit.memory_id not in told]

    def _fitting(self, hits: Sequence[Hit]) -> set[UUID]:
        """Those that fit the query well enough for a summary, and the episodes that taught such a procedure."""
        fitting = [hit for hit in hits if hit.fit >= LEAST_SUMMARY_FIT * self._ranking.relevance]
        procedures = (self._experience.record(hit.memory_id) for hit in fitting if hit.passage.kind == Kind.PROCEDURE)
        return {hit.memory_id for hit in fitting}.union(*(record.sources for record in procedures))


def _tells(episode: Hit, turn: Hit) -> bool:
    told, said = (np.frombuffer(hit.passage.terms, "<i4") for hit in (episode, turn))
    return len(said) > 0 and np.isin(said, told).mean() >= TOLD
