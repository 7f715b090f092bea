import subprocess

import psutil
import pytest

from tests.installs import new_install
from tests.support import eventually, free_port


def are_gone(processes):
    return not psutil.wait_procs([each for each in processes if each.is_running() and each.status() != "zombie"], 0)[1]


@pytest.mark.slow
def test_one_command_runs_everything_and_survives_being_killed():
    with new_install() as install, new_install() as second:
        printed = install.up()
        assert "ok    workers" in install.run("doctor").stdout
        answers = [
            subprocess.check_output(line, shell=True, text=True) for line in printed.splitlines() if "curl" in line
        ]
        assert "Releases go out on Tuesdays" in answers[1]

        assert "already running" in install.run("up", f"--port={free_port()}", check=False).stderr
        assert f"Cannot use port {install.port}" in second.run("up", f"--port={install.port}", check=False).stderr

        assert "Upgrading" not in printed and "--tenant default --workspace main" in printed
        install.run("migrate", "sessions", "zero")

        family = install.family()
        install.process.kill()
        install.process.wait()
        printed = install.up()
        assert "Password" not in printed and "Upgrading the database" in printed
        eventually(lambda: are_gone(family))
        (memory,) = install.call("GET", "/v1/memories")["items"]
        erasure = install.call("DELETE", f"/v1/memories/{memory['id']}")["erasureId"]
        eventually(lambda: install.call("GET", f"/v1/erasures/{erasure}")["status"] == "complete")

        family = install.family()
        install.stop()
        assert install.process.returncode == 0
        eventually(lambda: are_gone(family), seconds=5)


@pytest.mark.slow
def test_migrate_works_while_the_install_is_stopped():
    with new_install() as install:
        assert "Applying tenants.0001" in install.run("migrate").stdout
        assert not (install.data / "postgres" / "postmaster.pid").exists()


@pytest.mark.slow
def test_migrate_says_in_one_line_that_your_own_database_is_down():
    with new_install() as install:
        url = f"postgresql://memoryhub@127.0.0.1:{install.port}/memoryhub"
        install.environment |= {"DATABASE_URL": url, "ADMIN_DATABASE_URL": url}
        assert install.run("migrate", check=False).stderr.startswith("CommandError: The database is not answering.")
