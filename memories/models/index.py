"""The search index. It copies from a memory only what never changes; who may see it is always asked of the memory."""

from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField

from memories.models.memory import Memory
from tenants.models import TenantForeignKey, TenantModel

# The `subject_id` of index rows about no one. Unlike NULL, it can be looked up together with a person's id.
NO_ONE = UUID(int=0)
# A hash of its text puts each passage in a bucket. The lowest buckets are thus a uniform sample of any scope.
BUCKETS = 1024
SAMPLED_BUCKETS = 64


class BitsField(models.Field):
    def db_type(self, connection: Any) -> str:
        return "bit varying"


class EmbeddingModel(TenantModel):
    """A model that some of the tenant's passages were embedded with. There are two while one replaces another."""

    number = models.IntegerField(help_text="A checksum of `spec` and `dimensions`, by which passages name it.")
    spec = models.JSONField(help_text="Its name, endpoint, pooling and prefixes; never a key.")
    dimensions = models.PositiveSmallIntegerField()
    revision = models.BigIntegerField(db_default=0, help_text="Changes when a stored passage gets a vector.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant_id", "number"], name="embedding_model_number")]


class Passage(TenantModel):
    """A part of a memory that fits the embedder's window. Most memories are one passage."""

    memory = TenantForeignKey(Memory, models.DO_NOTHING, related_name="passages")
    workspace_id = models.UUIDField()
    subject_id = models.UUIDField()
    conversation = models.BigIntegerField(null=True, help_text="Stands for the run, if the memory is a turn in one.")
    likeness = models.BigIntegerField(help_text="The same for memories that say the same.")
    turn = models.IntegerField(default=0)
    day = models.IntegerField(help_text="The ordinal of the day on which it was said, in the speaker's zone.")
    start = models.IntegerField()
    end = models.IntegerField()
    memory_length = models.IntegerField(help_text="The whole memory's length in terms.")
    model = models.IntegerField(null=True, help_text="An `EmbeddingModel`'s number; null until it is embedded.")
    traits = models.SmallIntegerField()
    lot = models.SmallIntegerField(help_text="Its sample bucket.")
    terms_version = models.SmallIntegerField()
    terms = models.BinaryField(help_text="The hashes of its terms, in order.")
    entities = models.BinaryField(help_text="The hashes of the names in it.")
    periods = models.BinaryField(help_text="The start and end day of each period that it names.")
    sketch = BitsField(null=True, help_text="The sign of each dimension, for a quick first scan.")
    vector = HalfVectorField(null=True)

    class Meta:
        # Row-level security reads `tenant_id`, so an index must hold it to answer alone.
        indexes = [
            models.Index(
                fields=["workspace_id", "subject_id", "id"],
                include=["model", "day", "traits", "tenant_id", "sketch"],
                name="passage_sketch",
            ),
            models.Index(
                fields=["workspace_id", "lot", "subject_id"],
                include=["id", "tenant_id"],
                condition=Q(lot__lt=SAMPLED_BUCKETS),
                name="passage_sample",
            ),
            models.Index(fields=["conversation", "turn"], condition=Q(conversation__isnull=False), name="passage_turn"),
            models.Index(fields=["tenant_id", "id"], condition=Q(model=None), name="passage_unembedded"),
        ]


class Term(TenantModel):
    """A posting: this passage holds this term. A B-tree works under row-level security, where GIN does not."""

    pk = models.CompositePrimaryKey("passage_id", "hash")
    # No foreign key: checking one for each posting would slow every write. `unindex` deletes both together.
    passage_id = models.BigIntegerField()
    hash = models.IntegerField()
    weight = models.SmallIntegerField(help_text="BM25's saturated count of the term, in hundredths; 0 for a label.")
    workspace_id = models.UUIDField()
    subject_id = models.UUIDField()

    class Meta:
        indexes = [
            models.Index(
                fields=["workspace_id", "hash", "subject_id"],
                include=["passage_id", "weight", "tenant_id"],
                name="term_postings",
            )
        ]


class Mention(TenantModel):
    """The entity index: this memory names this person, place, product or identifier."""

    NO_ENTITY = "none"

    memory = TenantForeignKey(Memory, models.DO_NOTHING, related_name="mentions")
    workspace_id = models.UUIDField()
    subject_id = models.UUIDField()
    key = models.CharField(max_length=100, help_text="The name without case or accents.")
    name = models.CharField(max_length=100)
    type = models.CharField(
        max_length=16,
        blank=True,
        default="",
        db_default="",
        help_text="An `EntityType` or `NO_ENTITY`, once it is parsed.",
    )

    class Meta:
        indexes = [
            models.Index(fields=["workspace_id", "key", "subject_id"], name="mention_key"),
            models.Index(fields=["tenant_id"], condition=Q(type="person"), name="mention_person"),
        ]
