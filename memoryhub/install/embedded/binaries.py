"""Fetches programs from conda-forge into the shared cache, with no conda on the machine."""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from filelock import FileLock

# A data folder opens only with the major version that made it.
POSTGRES_MAJOR = 18


def server_specs(major: int = POSTGRES_MAJOR) -> list[str]:
    return [f"postgresql {major}.*", "pgvector >=0.8", "redis-server 8.*"]


def server_programs(say: Callable[[str], None] = print, channel: str = "conda-forge") -> Path:
    """The folder that holds `postgres`, `redis-server` and their tools."""
    return conda_environment(f"servers-{POSTGRES_MAJOR}", server_specs(), say, channel) / "bin"


def is_fetched(name: str) -> bool:
    return _mark_of_completion(name).exists()


def _mark_of_completion(name: str) -> Path:
    return Path(settings.CACHE_DIR, name, ".complete")


def conda_environment(
    name: str, specs: Sequence[str], say: Callable[[str], None] = print, channel: str = "conda-forge"
) -> Path:
    prefix: Path = settings.CACHE_DIR / name
    if is_fetched(name):
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / f"{name}.lock"):
        if not is_fetched(name):
            say(f"Fetching {', '.join(spec.split()[0] for spec in specs)} into {prefix} (once)")
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_install(specs, prefix, channel))
            except Exception as error:
                raise CommandError(
                    f"Could not fetch {', '.join(specs)} from {channel}: {error}\n"
                    "Check the network, or set DATABASE_URL and REDIS_URL to use servers of your own."
                ) from error
            _mark_of_completion(name).touch()
    return prefix


async def solved(specs: Sequence[str], channel: str) -> list[Any]:
    from rattler import Gateway, VirtualPackage, solve

    gateway = Gateway(cache_dir=settings.CACHE_DIR / "downloads")
    return await solve([channel], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())


async def _install(specs: Sequence[str], prefix: Path, channel: str) -> None:
    from rattler import install

    await install(await solved(specs, channel), prefix, cache_dir=settings.CACHE_DIR / "downloads", show_progress=False)
