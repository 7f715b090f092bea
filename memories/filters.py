"""The filters that search and lists share."""

from django.db.models import Q
from pydantic import Field

from memories.metadata_filter import MetadataFilter, metadata_condition
from memories.models import Kind
from tenants.schema import Input, Name, Tags, Time


class Filters(Input):
    user_id: Name | None = Field(None, description="The person whom the memories are about, never the caller.")
    application: Name | None = None
    topic: Name | None = None
    kinds: list[Kind] | None = Field(None, max_length=32)
    tags: Tags | None = Field(None, description="Every given tag must match.")
    metadata: MetadataFilter | None = Field(
        None, description='Every value must match, or a test like {"$gte": 2}: $eq, $ne, $gt, $gte, $lt, $lte, $in.'
    )
    as_of: Time | None = Field(None, description="Ask what was known at this time.")
    valid_at: Time | None = Field(None, description="Ask what was true at this time.")
    include_superseded: bool = False

    def labels(self) -> Q:
        """The conditions on topic, kind, tags and metadata.

        Search and lists each apply person, application and time their own way.
        """
        wanted = {"topic": self.topic, "kind__in": self.kinds, "tags__contains": self.tags}
        plain = Q(**{lookup: value for lookup, value in wanted.items() if value})
        return plain & metadata_condition(self.metadata or {})
