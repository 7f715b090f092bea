"""Searches everything that an install keeps for a word, knowing nothing of the schema."""

from django.conf import settings
from psycopg import sql
from redis import Redis

from tenants.databases import admin_connection
from tenants.moving import database_aliases


def traces_of(word):
    return sorted({*_in_tables(word), *_in_redis(word), *_in_files(word)})


def _in_tables(word):
    for alias in database_aliases():
        with admin_connection(alias) as admin:
            for (table,) in admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
                if table == "memories_term":
                    continue
                row = sql.SQL("to_jsonb(t) - 'vector' - 'sketch'" if table == "memories_passage" else "t")
                query = sql.SQL("SELECT FROM {} t WHERE ({})::text ILIKE %s LIMIT 1").format(sql.Identifier(table), row)
                if admin.execute(query, [f"%{word}%"]).rowcount:
                    yield table


def _in_redis(word):
    with Redis.from_url(settings.REDIS_URL) as redis:
        for key in redis.scan_iter(count=1000):
            value = redis.get(key) if redis.type(key) == b"string" else redis.dump(key)
            if word.lower().encode() in (key + (value or b"")).lower():
                yield "redis"


def _in_files(word):
    for path in settings.DATA_DIR.rglob("*"):
        place = path.relative_to(settings.DATA_DIR).parts[0]
        try:
            if place != "postgres" and path.is_file() and word.lower().encode() in path.read_bytes().lower():
                yield f"{place} files"
        except FileNotFoundError:
            continue
