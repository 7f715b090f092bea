"""Finds the programs that some tests need, and installs those that are missing, if it may."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from django.conf import settings
from filelock import FileLock
from playwright.sync_api import sync_playwright

from memoryhub.install.embedded.binaries import conda_environment, is_fetched
from memoryhub.install.folders import is_root

UV = "uv==0.13.15"
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def skip_unless_may_install(program):
    if not any(os.environ.get(name, "").lower() in ("1", "true") for name in ("CI", "INSTALL_TEST_TOOLS")):
        pytest.skip(f"{program} is missing. Set INSTALL_TEST_TOOLS=1 to let the tests install it.")


def from_conda(program, name, spec):
    if not is_fetched(name):
        skip_unless_may_install(program)
    return conda_environment(name, [spec])


def node_environment(least_major=18):
    if (
        shutil.which("npm")
        and shutil.which("node")
        and int(run("node", "-p", "parseInt(process.versions.node)")) >= least_major
    ):
        return dict(os.environ)
    programs = from_conda(f"Node {least_major} or newer", "node", "nodejs 22.*") / "bin"
    return os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def python_environment(requirements, *projects):
    """The interpreter of a cached environment, apart from the server's, with these pinned packages.

    Each project, such as "clients/python[crewai]", must be installable beside them.
    """
    tools, folder = settings.CACHE_DIR / UV.replace("==", "-"), settings.CACHE_DIR / f"python-{requirements.stem}"
    settings.CACHE_DIR.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.CACHE_DIR / "uv.lock"):
        if not (uv := tools / "bin/uv").exists():
            run(sys.executable, "-m", "pip", "install", "--target", tools, UV)
        run(uv, "venv", "--allow-existing", "--python", sys.executable, folder)
        run(uv, "pip", "install", "--python", folder, "--requirements", requirements, *projects)
    return folder / "bin/python"


def dotnet_environment():
    root = from_conda("The tests' own copy of .NET", "dotnet", "dotnet-sdk 10.*") / "lib" / "dotnet"
    switches = [
        "CLI_TELEMETRY_OPTOUT",
        "NOLOGO",
        "SYSTEM_GLOBALIZATION_INVARIANT",
        "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
    ]
    paths = {"DOTNET_ROOT": str(root), "PATH": f"{root}{os.pathsep}{os.environ['PATH']}"}
    return os.environ | paths | {f"DOTNET_{switch}": "1" for switch in switches}


def chromium_path(playwright):
    """None stands for Playwright's own download."""
    if found := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None):
        return found
    if os.path.exists(playwright.chromium.executable_path):
        return None
    skip_unless_may_install("Chromium")
    if is_root() and shutil.which("apt-get"):
        run("apt-get", "update")
        run(
            "apt-get",
            "install",
            "--yes",
            "--no-install-recommends",
            "chromium",
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )
        return shutil.which("chromium")
    run(sys.executable, "-m", "playwright", "install", "chromium")
    return None


@contextmanager
def chromium():
    """While it is open, this thread runs an event loop, in which Django refuses queries unless it is told not to."""
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    try:
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=chromium_path(playwright), args=QUIET_CHROMIUM)
    finally:
        del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]
