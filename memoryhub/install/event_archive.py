"""The file of archived events: gzipped JSON Lines, with a header and then each tenant's events, oldest first."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any
from uuid import UUID

from erasure.archiving import BATCH, archivable_events, remove_events
from tenants.problems import StateConflict
from tenants.schema import write_time

FORMAT = "memoryhub.events"
VERSION = 1


def header_of(before: datetime, tenant: str | None) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "before": write_time(before), "tenant": tenant}


def write_archive(path: Path, header: dict[str, Any], tenant_ids: Iterable[UUID], before: datetime) -> None:
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=6) as file:
        file.write(json.dumps(header) + "\n")
        for tenant_id in tenant_ids:
            for event in archivable_events(tenant_id, before):
                file.write(json.dumps({**event, "at": write_time(event["at"])}, default=str) + "\n")


def check_archive(path: Path, header: dict[str, Any]) -> int:
    """Read the file to its end, where its checksum is, and count its events."""
    try:
        lines = _lines(path)
        if next(lines, None) == header:
            return sum(1 for _ in lines)
    except (OSError, EOFError, zlib.error, ValueError):
        pass
    raise StateConflict(f"{path} exists, and is not a whole archive for this date and tenant. Choose another name.")


def remove_archived(path: Path, tenant_ids: Iterable[UUID], before: datetime) -> int:
    """Only an event that is read back from the file can be removed."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    known, removed = set(map(str, tenant_ids)), 0
    for tenant_id, events in groupby(islice(_lines(path), 1, None), key=lambda event: event["tenant_id"]):
        if tenant_id in known:
            removed += remove_events(UUID(tenant_id), _ids_in_batches(events), before, digest)
    return removed


def _lines(path: Path) -> Iterator[Any]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _ids_in_batches(events: Iterator[dict[str, Any]]) -> Iterator[list[UUID]]:
    while batch := [UUID(event["id"]) for event in islice(events, BATCH)]:
        yield batch
