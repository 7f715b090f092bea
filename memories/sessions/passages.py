"""An entry carries its own passages, read and embedded once when it is written, since the index does not hold it."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from memories.index.analysis import ReadPassage
from memories.index.embedding import current_embedder, model_number
from memories.index.indexing import Prepared
from memories.index.traits import Trait


class EntryPassage(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    start: int
    end: int
    terms: bytes
    entities: list[str]
    periods: bytes
    traits: int
    model: int | None
    vector: bytes


def pack(prepared: Prepared) -> list[EntryPassage]:
    return [
        EntryPassage(
            start=passage.start,
            end=passage.end,
            terms=passage.terms.tobytes(),
            entities=list(passage.entities),
            periods=passage.periods.tobytes(),
            traits=int(passage.traits),
            model=prepared.model,
            vector=b"" if passage.vector is None else passage.vector.astype("<f2").tobytes(),
        )
        for passage in prepared.passages
    ]


def unpack(passages: Sequence[EntryPassage]) -> Prepared:
    """Without vectors if the embedder was down or has been changed since: the entry is then found by its words."""
    spec = current_embedder().spec
    is_comparable = passages[0].model == model_number(spec, len(passages[0].vector) // 2)
    read = [
        ReadPassage(
            passage.start,
            passage.end,
            embedded_text="",
            terms=np.frombuffer(passage.terms, "<i4"),
            entities=dict.fromkeys(passage.entities, ""),
            periods=np.frombuffer(passage.periods, "<i4"),
            traits=Trait(passage.traits),
            vector=np.frombuffer(passage.vector, "<f2").astype(np.float32) if is_comparable else None,
        )
        for passage in passages
    ]
    return Prepared(read, spec if is_comparable else None)
