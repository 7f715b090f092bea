"""Import 100,000 records, with a `kill -9` halfway; then export them, and import the export. It reports peak memory.

python -m benchmarks.importing [--local-model]

Vectors come from a stand-in endpoint on loopback, unless the local model is asked for.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from django.db.models import Count

from benchmarks.service import servers
from memories.models import Memory
from tenants.context import tenant_context
from tenants.provisioning import open_workspace
from tests.embedding_double import embedding_double

SIZE = 100_000
MANAGE = Path(__file__).parents[1] / "manage.py"


def record(number: int) -> dict[str, str]:
    text = f"Order {number} left Depot {number % 97} by van."
    # Messages are never folded together, so only the import's own keys keep them from doubling.
    return {
        "text": text,
        "kind": ("message", "fact")[number % 2],
        "userId": f"u{number % 500}",
        "occurredAt": "2025-01-01",
    }


def stored(tenant: str) -> dict[str, int]:
    with tenant_context(open_workspace(tenant, "main", create=True).tenant_id):
        return Memory.objects.aggregate(memories=Count("id"), texts=Count("text", distinct=True))


def run(action: str, file: Path, tenant: str, *, kill_at: int | None = None) -> None:
    stored(tenant)
    began = time.perf_counter()
    command = [sys.executable, str(MANAGE), action, str(file), f"--tenant={tenant}", "--workspace=main"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    for line in process.stderr or ():
        if not line.endswith(" read\n"):
            print(line, end="")
        elif kill_at and int(line.split()[0].replace(",", "")) >= kill_at:
            process.kill()
            break
    usage = os.wait4(process.pid, 0)[2]
    seconds, megabytes = time.perf_counter() - began, usage.ru_maxrss / 1024
    print(
        f"{action}{', killed' if kill_at else ''}: {seconds:.0f} s, peak {megabytes:.0f} MB, {stored(tenant)}",
        flush=True,
    )


def main() -> None:
    with servers(), tempfile.TemporaryDirectory() as folder, embedding_double(384) as double:
        if "--local-model" not in sys.argv:
            vector = [round(value, 2) for value in double.vector("any")]
            double.vector = lambda text: vector
            os.environ |= {"MEMORYHUB_EMBEDDING_URL": double.url, "MEMORYHUB_EMBEDDING_MODEL": "stand-in"}
        records, export = Path(folder, "records.jsonl"), Path(folder, "export.sqlite")
        records.write_text("\n".join(json.dumps(record(number)) for number in range(SIZE)))
        run("import", records, "first", kill_at=SIZE // 2)
        run("import", records, "first")
        assert stored("first") == {"memories": SIZE, "texts": SIZE}
        run("export", export, "first")
        run("import", export, "second", kill_at=SIZE // 2)
        run("import", export, "second")
        assert stored("second") == {"memories": SIZE, "texts": SIZE}


if __name__ == "__main__":
    main()
