"""Chooses the name under which the command stores a file or a folder."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from django.db.models import Q

from consolidation.mining.documents import read_file
from consolidation.mining.shapes import MineOptions
from consolidation.mining.similar import is_related
from consolidation.mining.stored import mined_passages
from memories.visibility import About
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.hashing import keyed_hashes
from tenants.problems import Invalid

COMPARED_FILES = 9


def origins(actor: Actor, root: Path) -> list[str]:
    """Keyed hashes of the path, which is itself never stored. Store the first, and match against all."""
    with tenant_context(actor.tenant_id):
        return keyed_hashes("origin", root.as_posix().encode(errors="replace").decode())


def name_for(actor: Actor, options: MineOptions, root: Path, files: Mapping[str, Path]) -> str:
    """The shortest ending of the path that no other source uses. `files` maps the rest of each file's name to its path.

    A source that release 0.1 stored keeps its absolute path, because holds and erasures name it by that.
    """
    marks = origins(actor, root)
    names = ["/".join(root.parts[start:]) for start in range(len(root.parts) - 1, 0, -1)]
    placed = {"application__name": options.application, "subject__user_id": options.user_id}
    passages = mined_passages(actor, About.ANYONE).filter(**placed)
    under = {
        name: passages.filter(Q(source=name) | Q(source__startswith=f"{name}/")) for name in (root.as_posix(), *names)
    }
    with tenant_context(actor.tenant_id):
        if under[root.as_posix()].exists():
            return root.as_posix()
        if own := next((name for name in names if under[name].filter(details__origin__in=marks).exists()), None):
            return own
        stored = {name: set(under[name].values_list("source", flat=True).distinct()) for name in names}
    for name, sources in stored.items():
        common = {name + rest: file for rest, file in files.items() if name + rest in sources}
        # The folder may have been moved, or checked out anew.
        if not sources or (2 * len(common) > len(sources) and _are_versions(actor, options, common)):
            return name
    return root.as_posix()


def _are_versions(actor: Actor, options: MineOptions, files: Mapping[str, Path]) -> bool:
    compared = list(islice(files.items(), 0, None, max(len(files) // COMPARED_FILES, 1)))
    related = 0
    for source, path in compared:
        with suppress(OSError, Invalid), path.open("rb") as file:
            document = read_file(file, source, options.format)
            with tenant_context(actor.tenant_id):
                related += is_related(actor, options.model_copy(update={"source": source}), document)
    return 2 * related > len(compared)
