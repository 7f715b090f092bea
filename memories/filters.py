"""The filters that search and lists share."""

from django.db.models import Q
from pydantic import Field

from memories.models import Kind
from tenants.schema import Input, Metadata, Name, Tags, Time


class Filters(Input):
    user_id: Name | None = Field(None, description="The person whom the memories are about, never the caller.")
    application: Name | None = None
    topic: Name | None = None
    kinds: list[Kind] | None = Field(None, max_length=32)
    tags: Tags | None = Field(None, description="Every given tag must match.")
    metadata: Metadata | None = Field(None, description="Every given value must match.")
    as_of: Time | None = Field(None, description="Ask what was known at this time.")
    valid_at: Time | None = Field(None, description="Ask what was true at this time.")
    include_superseded: bool = False

    def labels(self) -> Q:
        """The part that means the same everywhere; person, application and time differ between search and lists."""
        wanted = {
            "topic": self.topic,
            "kind__in": self.kinds,
            "tags__contains": self.tags,
            "metadata__contains": self.metadata,
        }
        return Q(**{lookup: value for lookup, value in wanted.items() if value})
