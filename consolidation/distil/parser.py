"""Parses English with spaCy's small model, which is fetched from conda-forge once."""

import asyncio
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from filelock import FileLock

from tenants.jobs.kinds import JobError

# The classifiers were fitted on this version's parses.
NAME, VERSION = "en_core_web_sm", "3.8.0"

_parsing = threading.Lock()


class Word(NamedTuple):
    """A token, with spaCy's labels.

    `head` is the index of the word that it depends on, and `start` its character offset.
    """

    text: str
    lemma: str
    pos: str
    tag: str
    dep: str
    head: int
    start: int
    # Such as PERSON or GPE, if entities were asked for.
    entity: str = ""


def parse(texts: Sequence[str], *, entities: bool = False) -> list[tuple[Word, ...]]:
    with _parsing:
        pipeline = _pipeline()
        # Outside a memory zone, spaCy would keep every word that it has seen, where no erasure reaches it.
        with pipeline.memory_zone():
            parsed = [
                tuple(
                    Word(w.lower_, w.lemma_.lower(), w.pos_, w.tag_, w.dep_, w.head.i, w.idx, w.ent_type_)
                    for w in document
                )
                for document in pipeline.pipe(texts, batch_size=64, disable=[] if entities else ["ner"])
            ]
        # The lemmatizer's cache lies outside that zone.
        pipeline.get_pipe("lemmatizer").cache.clear()
        return parsed


def parser_folder() -> Path:
    return Path(settings.CACHE_DIR, "models", f"{NAME}-{VERSION}")


def fetch_parser() -> Path:
    folder = parser_folder()
    if not folder.is_dir():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as package:
                if not folder.is_dir():
                    asyncio.run(_download(Path(package)))
                    Path(package, "site-packages", NAME, folder.name).rename(folder)
        except Exception as error:  # The network, the channel and the disk share no base class.
            raise JobError(f"Cannot fetch the English parser from conda-forge into {folder}: {error}") from error
    return folder


async def _download(target: Path) -> None:
    from rattler import Gateway
    from rattler.networking import Client
    from rattler.package_streaming import download_and_extract

    gateway = Gateway(cache_dir=settings.CACHE_DIR / "downloads")
    (builds,) = await gateway.query(["conda-forge"], ["noarch"], [f"spacy-model-{NAME} =={VERSION}"], recursive=False)
    await download_and_extract(Client(), builds[-1].url, target, builds[-1].sha256)


@cache
def _pipeline() -> Any:
    # Imported only now: a web process has no use for it, unless it is asked to mine a document.
    import spacy

    return spacy.load(fetch_parser(), exclude=["senter"])
