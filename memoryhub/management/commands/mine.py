import base64
from collections import Counter
from pathlib import Path
from typing import Any, get_args

from django.core.management import CommandError, CommandParser

from consolidation.mining.documents import Format
from consolidation.mining.folders import files_in, is_document
from consolidation.mining.sources import Mine, Mined, mine, mined_passages
from memories.models import Visibility
from memories.visibility import About
from memoryhub.dispatch import perform
from memoryhub.management.base import ProductCommand, acting_agent, add_writing_arguments
from tenants.context import tenant_context
from tenants.problems import Invalid
from tenants.schema import parse

MOST_BYTES = 64 * 1024 * 1024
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
        parser.add_argument("--source", help="the name to store it under; default: its absolute path")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        if not path.exists():
            raise CommandError(f"There is no file or folder {path}.")
        self.actor, self.options = acting_agent(options), options
        self.totals: Counter[str] = Counter()
        root, name = path.resolve(), (options["source"] or path.resolve().as_posix()).rstrip("/")
        try:
            files = (
                {f"{name}/{file.relative_to(root).as_posix()}": file for file in files_in(root)}
                if root.is_dir()
                else {name: root}
            )
        except OSError as error:
            raise CommandError(f"Cannot read {error.filename}: {error.strerror}.") from None
        for number, (source, file) in enumerate(files.items(), 1):
            folders = file.relative_to(root).parts[:-1]
            outcome = self._mine_file(source, file, folders[0] if folders else None, in_folder=root.is_dir())
            self.say(f"[{number}/{len(files)}] {source.encode(errors='replace').decode()}: {outcome}")
        for source in self._stored_under(f"{name}/") - files.keys():
            self.say(f"{source} is gone: {self._mine(source=source, text='').retired:,} retired")
        self.say(", ".join(f"{self.totals[count]:,} {count}" for count in COUNTS) + ".")
        if self.totals["failed"]:
            raise CommandError(f"{self.totals['failed']:,} of {len(files):,} files could not be read.")

    def _mine_file(self, source: str, file: Path, folder: str | None, *, in_folder: bool) -> str:
        try:
            if in_folder and not is_document(file):
                return "skipped, as it is not text or PDF"
            if file.stat().st_size > MOST_BYTES:
                raise Invalid("it takes more than 64 MB")
            content = base64.b64encode(file.read_bytes()).decode()
            mined = self._mine(source=source, content=content, topic=self.options["topic"] or folder)
        except (OSError, Invalid) as error:
            self.totals["failed"] += 1
            return f"not read: {error}"
        redactions = [f"redacted: {finding.rule}" for finding in mined.redactions]
        return "\n  ".join(
            [", ".join(f"{getattr(mined, count):,} {count}" for count in COUNTS), *mined.refused, *redactions]
        )

    def _mine(self, **fields: Any) -> Mined:
        shared = {name: self.options[name] for name in ("application", "visibility", "format")}
        if "text" in fields:
            shared["format"] = None
        mined = perform(mine, self.actor, parse(Mine, shared | {"userId": self.options["user"]} | fields))
        assert isinstance(mined, Mined)
        self.totals.update(mined.model_dump(include=set(COUNTS)))
        return mined

    def _stored_under(self, prefix: str) -> set[str]:
        place = {"application__name": self.options["application"], "subject__user_id": self.options["user"]}
        with tenant_context(self.actor.tenant_id):
            passages = mined_passages(self.actor, About.ANYONE).filter(source__startswith=prefix, **place)
            return set(passages.values_list("source", flat=True).distinct())
