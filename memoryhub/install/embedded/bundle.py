"""Gathers all that an install downloads, for a machine of the same platform and Python version that has no network."""

import asyncio
import shutil
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile

import httpx
from django.conf import settings
from django.core.management import CommandError

from consolidation.distil.parser import fetch_parser
from memories.index.embedders import EmbedderSpec
from memories.index.embedding import current_embedder, embedder_for
from memoryhub import __version__
from memoryhub.install.embedded.binaries import server_programs, server_specs, solved

INSTALL = """\
#!/bin/sh
# Installs MemoryHub into a new virtual environment, with no network: ./install.sh FOLDER
set -eu
bundle="$(cd "$(dirname "$0")" && pwd)"
target="${1:?Name the folder to install into.}"
"${PYTHON:-python%d.%d}" -m venv "$target"
"$target/bin/python" -m pip install --quiet --no-index --no-deps "$bundle"/wheels/*.whl
"$target/bin/memoryhub" bundle --unpack "$bundle"
echo "Start it with: $target/bin/memoryhub up"
"""


def gather(folder: Path, say: Callable[[str], None]) -> None:
    say("Gathering wheels")
    _gather_wheels(folder / "wheels")
    say("Gathering PostgreSQL and Redis")
    asyncio.run(_gather_servers(folder / "servers"))
    say("Gathering the models")
    shutil.copytree(parser := fetch_parser(), folder / "models" / parser.name)
    # The distiller reads with the default model, whichever one recall uses.
    for embedder in {current_embedder(), embedder_for(EmbedderSpec())}:
        if not embedder.spec.url:
            embedder.embed_query("This fetches the model.")
        if (model := settings.CACHE_DIR / "models" / f"models--{embedder.spec.model.replace('/', '--')}").is_dir():
            shutil.copytree(
                model, folder / "models" / model.name, ignore=shutil.ignore_patterns("blobs"), dirs_exist_ok=True
            )
        else:
            say("The embedding model is a folder or an endpoint of your own, so it is not included.")
    (folder / "install.sh").write_text(INSTALL % sys.version_info[:2])
    (folder / "install.sh").chmod(0o755)


def unpack(folder: Path, say: Callable[[str], None]) -> None:
    if not (folder / "servers").is_dir():
        raise CommandError(f"{folder} is not a bundle.")
    server_programs(say, channel=(folder / "servers").resolve().as_uri())
    for model in (folder / "models").glob("*"):
        if not (cached := settings.CACHE_DIR / "models" / model.name).exists():
            shutil.copytree(model, cached)


def _gather_wheels(wheels: Path) -> None:
    """Gather wheels of the package versions that are installed here."""
    with tempfile.TemporaryDirectory() as scratch:
        pins = Path(scratch, "pins.txt")
        versions = {
            each.name: each.version
            for each in metadata.distributions()
            if each.name not in ("memoryhub", "agentmemory")
        }
        pins.write_text("".join(f"{name}=={version}\n" for name, version in versions.items()))
        checkout = settings.PACKAGE_DIR.parent
        project = checkout if (checkout / "manage.py").exists() else _repacked(Path(scratch))
        command = [
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "--quiet",
            f"--wheel-dir={wheels}",
            f"--constraint={pins}",
            str(project),
        ]
        if (result := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise CommandError(f"pip could not gather the wheels:\n{result.stderr[-2_000:]}")


def _repacked(scratch: Path) -> Path:
    """An install has no source to build from, but it has every file of its wheel."""
    wheel = scratch / f"memoryhub-{__version__}-py3-none-any.whl"
    with ZipFile(wheel, "w") as archive:
        for file in metadata.files("memoryhub") or ():
            if (
                file.parts[0] != ".."
                and file.suffix != ".pyc"
                and file.name not in ("INSTALLER", "REQUESTED", "direct_url.json")
            ):
                archive.write(str(file.locate()), str(file))
    return wheel


async def _gather_servers(channel: Path) -> None:
    """As a local conda channel, because an installed environment cannot be moved."""
    from rattler.index import index_fs

    with httpx.Client(follow_redirects=True, timeout=300, verify=ssl.create_default_context()) as http:
        for record in await solved(server_specs(), "conda-forge"):
            (channel / record.subdir).mkdir(parents=True, exist_ok=True)
            (channel / record.subdir / record.file_name).write_bytes(http.get(record.url).raise_for_status().content)
    await index_fs(channel, write_zst=False, write_shards=False)
