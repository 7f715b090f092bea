"""Compare a tenant's recall among 1,000,000 memories in 100 tenants with the same data in a database of its own.

python -m benchmarks.drills.neighbours locomo-dev.json.gz [TENANTS]

The tenants are copies of one, so each has the same words and vectors: the worst case for shared indexes. The two are
asked in turn, so that whatever else the machine does slows both alike.
"""

import statistics
import sys
import time
from pathlib import Path

from django.core.management import call_command

from benchmarks.service import Client, new_key, servers, start_web, vacuum
from benchmarks.speed import Notes
from memories.evaluation.corpus import read_corpus
from tenants.actor import Actor
from tenants.databases import admin_connection
from tenants.keys import authenticate
from tenants.tables import table_columns

SIZE = 10_000


def copy_tenant(original: Actor, copy: Actor, number: int) -> None:
    memory_id = "md5({}::text || %(number)s)::uuid"
    passage_id = "{} + %(number)s * 1000000::bigint"
    everywhere = {
        "tenant_id": "%(tenant)s",
        "workspace_id": "%(workspace)s",
        "agent_id": "%(agent)s",
        "memory_id": memory_id,
    }
    changes = {
        "memories_memory": {"id": memory_id},
        "memories_passage": {"id": passage_id},
        "memories_term": {"passage_id": passage_id},
        "memories_mention": {"id": passage_id},
        "memories_embeddingmodel": {"id": passage_id},
    }
    given = {
        "tenant": copy.tenant_id,
        "workspace": copy.workspace_id,
        "agent": copy.agent_id,
        "number": number,
        "from": original.tenant_id,
    }
    with admin_connection() as admin, admin.transaction():
        for table, own in changes.items():
            columns = table_columns(admin)[table]
            names = ", ".join(f'"{name}"' for name in columns)
            values = ", ".join((everywhere | own).get(name, '"{}"').format(name) for name in columns)
            if number == 1:
                admin.execute(f"CREATE UNLOGGED TABLE original_{table} AS SELECT * FROM {table}")
            admin.execute(
                f"INSERT INTO {table} ({names}) SELECT {values} FROM original_{table} WHERE tenant_id = %(from)s", given
            )


def main() -> None:
    corpus, tenants = read_corpus(Path(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 100
    questions = [question.question for conversation in corpus for question in conversation.questions][::2]
    with servers() as supervisor:
        alone, keys = new_key("alone"), [new_key(f"tenant-{number}") for number in range(tenants)]
        Notes(corpus).load(authenticate(alone), SIZE)
        for number, key in enumerate(keys, 1):
            copy_tenant(authenticate(alone), authenticate(key), number)
            print(f"Loaded {number * SIZE:,}", end="\r", flush=True)
        call_command("move-tenant", "--tenant=alone", "--to=alone")
        vacuum()
        port = start_web(supervisor)
        waits: dict[Client, list[float]] = {Client(port, key): [] for key in (alone, keys[tenants // 2])}
        for question in questions:
            for client, times in waits.items():
                began = time.perf_counter()
                client.post("/v1/search", query=question)
                times.append((time.perf_counter() - began) * 1000)
        by_itself, among = (statistics.median(times[40:]) for times in waits.values())
        print(
            f"Recall p50: {by_itself:.1f} ms alone, {among:.1f} ms among {tenants * SIZE:,}: {among / by_itself:.2f} times"
        )
        with admin_connection() as admin:
            ((size,),) = admin.execute("SELECT pg_database_size(current_database())")
        print(f"On disk: {size / (tenants * SIZE):,.0f} bytes a memory")


if __name__ == "__main__":
    main()
