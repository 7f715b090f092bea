import hashlib
from collections import Counter
from io import BufferedReader
from pathlib import Path
from typing import Any, get_args

from django.core.management import CommandError, CommandParser

from consolidation.mining.documents import read_file, read_text
from consolidation.mining.folders import files_in
from consolidation.mining.naming import name_for, origins
from consolidation.mining.pieces import Document, Format, Unsupported
from consolidation.mining.shapes import Mined, MineOptions
from consolidation.mining.similar import resolve_source
from consolidation.mining.stored import mined_passages
from consolidation.mining.storing import SourceWriter, checked_options
from memories.models import Visibility
from memories.visibility import About
from memoryhub.management.base import ProductCommand, acting_agent, add_writing_arguments
from memoryhub.management.progress import ProgressLine
from tenants import plans
from tenants.context import tenant_context
from tenants.problems import Invalid
from tenants.schema import parse

COUNTS = ("added", "unchanged", "retired", "facts")


class Command(ProductCommand):
    help = "Store a document, or a folder of them, as passages and facts. Run it again after changes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        add_writing_arguments(parser)
        parser.add_argument("--application")
        parser.add_argument("--topic", help="default: each file's top folder")
        parser.add_argument("--user", help="the person whom it is about")
        parser.add_argument("--visibility", choices=Visibility.values)
        parser.add_argument("--format", choices=get_args(Format), help="default: told from each file")
        parser.add_argument("--source", help="the name to store it under; default: the file's or folder's own")
        parser.add_argument("--dry-run", action="store_true", help="store nothing, and show the first passages")
        parser.add_argument("--restore-erased", action="store_true", help="also store what was erased before")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        if not path.exists():
            raise CommandError(f"There is no file or folder {path}.")
        self.actor, self.options, self.root = acting_agent(options), options, path.resolve()
        self.totals: Counter[str] = Counter()
        self.progress = ProgressLine()
        # The first file of each content, by its topic and hash.
        self.originals: dict[tuple[str | None, bytes], str] = {}
        try:
            found = files_in(self.root) if self.root.is_dir() else [self.root]
            files = {file.as_posix().removeprefix(self.root.as_posix()): file for file in found}
        except OSError as error:
            raise CommandError(f"Cannot read {error.filename}: {error.strerror}.") from None
        name = (options["source"] or name_for(self.actor, self._options("unnamed"), self.root, files)).rstrip("/")
        # The shortest first, so that "handbook.md" comes before its copies.
        for number, rest in enumerate(sorted(files, key=lambda rest: (files[rest].parent, len(rest))), 1):
            outcome = self._mine_file(name + rest, files[rest])
            self.say(f"[{number}/{len(files)}] {(name + rest).encode(errors='replace').decode()}: {outcome}")
        for source in self._stored_under(f"{name}/") - {name + rest for rest in files}:
            self.say(f"{source} is gone: {self._store(self._options(source), read_text('', source)).retired:,} retired")
        told = ", ".join(f"{self.totals[count]:,} {count}" for count in COUNTS)
        self.say(f"{told}. Nothing was stored." if options["dry_run"] else f"{told}.")
        if self.totals["failed"]:
            raise CommandError(f"{self.totals['failed']:,} of {len(files):,} files could not be read.")

    def _mine_file(self, source: str, path: Path) -> str:
        folders = path.relative_to(self.root).parts[:-1]
        try:
            options = self._options(source, topic=self.options["topic"] or next(iter(folders), None))
            with path.open("rb") as file:
                return self._mine(options, file)
        except (OSError, Invalid) as error:
            cause = (
                f"it {error.errors['content'][0]}"
                if isinstance(error, Invalid) and "content" in error.errors
                else error
            )
            if isinstance(error, Unsupported) and self.root.is_dir():
                return f"skipped, as {cause}"
            self.totals["failed"] += 1
            return f"not read: {cause}"

    def _mine(self, options: MineOptions, file: BufferedReader) -> str:
        content = (options.topic, hashlib.file_digest(file, "sha256").digest())
        if original := self.originals.get(content):
            self._store(options, read_text("", options.source))
            return f"skipped, as it is a copy of {original}"
        document = read_file(file, options.source, options.format, self._show)
        self.originals |= {content: options.source} if document.pieces else {}
        options, warnings = (options, []) if self.root.is_dir() else resolve_source(self.actor, options, document)
        mined = self._store(options, document)
        counts = ", ".join(f"{getattr(mined, count):,} {count}" for count in COUNTS)
        redactions = [f"redacted: {finding.rule}" for finding in mined.redactions]
        shown = (f"[{' > '.join(each.headings)}] {each.text}".replace("\n", "\n    ") for each in mined.preview)
        return "\n  ".join([counts, *warnings, *mined.warnings, *mined.refused, *redactions, *shown])

    def _store(self, options: MineOptions, document: Document) -> Mined:
        plans.charge(self.actor, 1)
        storing = SourceWriter(self.actor, options, document, origin=origins(self.actor, self.root)[0])
        mined = storing.complete(lambda done, total, _: self._show(done, total, "passages"))
        self.totals.update(mined.model_dump(include=set(COUNTS)))
        return mined

    def _show(self, done: int, total: int, unit: str = "pages read") -> None:
        self.progress.show(f"{done:,} of {total:,} {unit}")

    def _options(self, source: str, topic: str | None = None) -> MineOptions:
        given = {name: self.options[name] for name in ("application", "visibility", "format")}
        flags = {"dryRun": self.options["dry_run"], "restoreErased": self.options["restore_erased"]}
        named = {"userId": self.options["user"], "source": source, "topic": topic}
        return checked_options(self.actor, parse(MineOptions, given | flags | named))

    def _stored_under(self, prefix: str) -> set[str]:
        place = {"application__name": self.options["application"], "subject__user_id": self.options["user"]}
        with tenant_context(self.actor.tenant_id):
            passages = mined_passages(self.actor, About.ANYONE).filter(source__startswith=prefix, **place)
            return set(passages.values_list("source", flat=True).distinct())
