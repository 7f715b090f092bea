"""PostgreSQL and Redis, private to a data folder: no network port, and a password on their sockets."""

import os
import pwd
import shutil
import signal
import stat
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import psycopg
import redis
from django.conf import settings
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS, connections

from memoryhub.install.embedded import addresses
from memoryhub.install.embedded.binaries import POSTGRES_MAJOR, server_programs
from memoryhub.install.embedded.supervisor import FolderInUse, Program, Supervisor, run_as
from memoryhub.install.folders import is_open_to_others, is_root, socket_folder
from tenants.roles import Login, set_up_database

POSTGRES_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_permissions": "0700",
    "shared_buffers": "512MB",
    "maintenance_work_mem": "256MB",
    "work_mem": "16MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "autovacuum_naptime": "15s",
    "timezone": "UTC",
    # Failed statements and their details would put users' text in the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}


def start_servers(supervisor: Supervisor, say: Callable[[str], None] = print) -> None:
    """Start whichever of the two the operator has not replaced with their own."""
    if not (settings.EMBEDDED_POSTGRES or settings.EMBEDDED_REDIS):
        return
    programs = server_programs(say)
    if is_root():
        _let_server_user_in(supervisor.data, programs)
    private_folder(socket_folder(supervisor.data))
    if settings.EMBEDDED_REDIS:
        supervisor.start(_redis(supervisor.data, programs))
    if settings.EMBEDDED_POSTGRES:
        _start_postgres(supervisor, programs, say)
    if settings.EMBEDDED_REDIS:
        supervisor.wait_until("redis", _redis_answers)


def _start_postgres(supervisor: Supervisor, programs: Path, say: Callable[[str], None]) -> None:
    data = supervisor.data
    cluster = data / "postgres"
    if not cluster.exists():
        say("Creating the database")
        _create_cluster(data, cluster, programs)
    found = (cluster / "PG_VERSION").read_text().strip()
    if found != str(POSTGRES_MAJOR):
        raise CommandError(
            f"{cluster} was made by PostgreSQL {found}, and this release runs {POSTGRES_MAJOR}. "
            "Back it up with the release that made it, then restore into a new folder: see docs/backups.md."
        )
    for lock in (cluster / "postmaster.pid", socket_folder(data) / ".s.PGSQL.5432.lock"):
        _clear_stale_lock(lock)
    options = POSTGRES_SETTINGS | {"unix_socket_directories": str(socket_folder(data))}
    command = [str(programs / "postgres"), "-D", _as_seen(cluster), *(f"--{k}={v}" for k, v in options.items())]
    supervisor.start(Program("postgres", command, signal.SIGINT, server_user(), {"LC_ALL": "C"}, cluster))
    superuser_url = addresses.database_url(data, addresses.SUPERUSER, "postgres")
    supervisor.wait_until("postgres", lambda: _postgres_answers(superuser_url), seconds=600)
    ensure_database(DEFAULT_DB_ALIAS)


def ensure_database(alias: str) -> None:
    """On the operator's own server, `setup-database` has made it."""
    if settings.EMBEDDED_POSTGRES:
        data, roles = settings.DATA_DIR, (addresses.ADMIN_ROLE, addresses.APPLICATION_ROLE)
        admin, application = (Login(role, addresses.password(data, role)) for role in roles)
        superuser_url = addresses.database_url(data, addresses.SUPERUSER, "postgres")
        database = addresses.DATABASE if alias == DEFAULT_DB_ALIAS else alias
        set_up_database(superuser_url, database=database, admin=admin, application=application)


@contextmanager
def servers_for_a_command(say: Callable[[str], None], *, alone: bool = False) -> Iterator[None]:
    """Use the servers that `up` runs, unless the command must be `alone`; otherwise run them meanwhile."""
    with ExitStack() as stack:
        try:
            supervisor = stack.enter_context(Supervisor(settings.DATA_DIR))
        except FolderInUse:
            if alone:
                raise
        else:
            stack.callback(connections.close_all)
            start_servers(supervisor, say)
        yield


def server_user() -> pwd.struct_passwd | None:
    return pwd.getpwnam("nobody") if is_root() else None


def private_folder(path: Path) -> Path:
    """A folder that only the servers' user can enter."""
    path.mkdir(mode=0o700, exist_ok=True)
    user = server_user()
    found = path.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in {os.geteuid(), user.pw_uid if user else None}:
        raise CommandError(f"{path} belongs to another user. Remove it, or choose another MEMORYHUB_DATA_DIR.")
    path.chmod(0o700)
    return _hand_over(path)


def _hand_over(path: Path) -> Path:
    if user := server_user():
        os.chown(path, user.pw_uid, user.pw_gid)
    return path


def _let_server_user_in(data: Path, programs: Path) -> None:
    data.chmod(data.stat().st_mode | stat.S_IXOTH)
    if not is_open_to_others(programs):
        raise CommandError(
            f"PostgreSQL refuses to run as root, and the user 'nobody', who runs it instead, cannot reach {programs}. "
            "Set MEMORYHUB_CACHE_DIR to a place whose parent folders anyone may enter, such as under /var/cache."
        )


def _as_seen(folder: Path) -> str:
    """The folder's path for a server that runs inside it.

    `/proc/self/cwd` works even if only root may enter the folders above.
    """
    return "/proc/self/cwd" if is_root() and not is_open_to_others(folder.parent) else str(folder)


def _create_cluster(data: Path, cluster: Path, programs: Path) -> None:
    # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
    draft = data / "postgres.draft"
    shutil.rmtree(draft, ignore_errors=True)
    private_folder(draft)
    password_file = socket_folder(data) / "first-password"
    password_file.write_text(addresses.password(data, addresses.SUPERUSER))
    _hand_over(password_file)
    command = [str(programs / "initdb"), "-D", _as_seen(draft), "-U", addresses.SUPERUSER, f"--pwfile={password_file}"]
    command += [
        "--auth=scram-sha-256",
        "-E",
        "UTF8",
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
    ]
    result = subprocess.run(command, capture_output=True, text=True, **run_as(server_user(), draft))
    password_file.unlink()
    if result.returncode:
        raise CommandError(f"Could not create the database:\n{result.stderr}")
    draft.rename(cluster)


def _clear_stale_lock(lock: Path) -> None:
    """Remove a lock file left by a crash.

    Its process id may now be a zombie's or another program's, which PostgreSQL would take for a running server.
    """
    try:
        holder = psutil.Process(int(lock.read_text().split()[0]))
        if holder.status() != psutil.STATUS_ZOMBIE and holder.name() == "postgres":
            return
    except (OSError, ValueError, IndexError, psutil.Error):
        pass
    lock.unlink(missing_ok=True)


def _redis(data: Path, programs: Path) -> Program:
    folder = private_folder(data / "redis")
    configuration = folder / "redis.conf"
    configuration.write_text(
        f"port 0\nunixsocket {addresses.redis_socket(data)}\nunixsocketperm 700\n"
        f"requirepass {addresses.password(data, 'redis')}\n"
        # One append-only file and no snapshots: erasure rewrites that file, and so reaches every copy.
        'appendonly yes\nsave ""\n'
    )
    command = [
        str(programs / "redis-server"),
        f"{_as_seen(folder)}/{_hand_over(configuration).name}",
        "--dir",
        _as_seen(folder),
    ]
    return Program("redis", command, user=server_user(), environment={"LC_ALL": "C"}, folder=folder)


def _postgres_answers(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=2).close()
    except psycopg.OperationalError:
        return False
    return True


def _redis_answers() -> bool:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, retry=None) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
