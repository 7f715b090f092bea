"""Settings. An operator changes them through the environment: see docs/settings.md."""

import gc
import logging
import os
import ssl
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import django_stubs_ext

from memoryhub import environment as env
from memoryhub.install import folders
from memoryhub.install.embedded import addresses
from memoryhub.serving.lanes import slots_in_all

django_stubs_ext.monkeypatch()
# Ranking multiplies small matrices. Threads would only spin on the cores that PostgreSQL needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At Python's default of 700 objects, looking for cycles takes a quarter of the time that a process needs to start.
gc.set_threshold(50_000)

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = folders.data_folder()
CACHE_DIR = folders.cache_folder()

DEBUG = False
SECRET_KEY = env.text("SECRET_KEY") or folders.stored_secret(DATA_DIR, "secret-key")
# The first key of each list is current; the others are earlier ones that must still be recognised.
HASHING_KEYS = env.words("HASHING_KEYS") or folders.stored_secret(DATA_DIR, "hashing-keys").split()
SIGNING_KEYS = env.words("SIGNING_KEYS") or folders.stored_secret(DATA_DIR, "signing-keys").split()

# Servers

EMBEDDED_POSTGRES = not os.environ.get("DATABASE_URL")
EMBEDDED_REDIS = not os.environ.get("REDIS_URL")
DATABASE_URL = os.environ.get("DATABASE_URL") or addresses.database_url(DATA_DIR, addresses.APPLICATION_ROLE)
ADMIN_DATABASE_URL = (
    addresses.database_url(DATA_DIR, addresses.ADMIN_ROLE)
    if EMBEDDED_POSTGRES
    else os.environ.get("ADMIN_DATABASE_URL", "")
)
REDIS_URL = os.environ.get("REDIS_URL") or addresses.redis_url(DATA_DIR)
REDIS_TIMEOUTS = {"socket_connect_timeout": 1, "socket_timeout": 2}

DATABASES = {"default": env.database(DATABASE_URL)}
# Recall reuses its query plans. That needs a direct connection, or PgBouncer 1.21 with `max_prepared_statements`.
if env.flag("PREPARED_STATEMENTS", EMBEDDED_POSTGRES):
    DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 0
# `serve` sets this. Its threads share as many connections as there are slots to work in.
if WEB_THREADS := env.number("WEB_THREADS", 0):
    DATABASES["default"]["CONN_MAX_AGE"] = 0
    DATABASES["default"]["OPTIONS"]["pool"] = {
        "min_size": 1,
        "max_size": slots_in_all(WEB_THREADS),
        "timeout": 3,
        "reconnect_timeout": 3,
    }
# In seconds, for all that a tenant's transaction does. Someone is waiting for a request; a job or a command may take long.
LOCK_TIMEOUT = env.number("LOCK_TIMEOUT", 30 if WEB_THREADS else 600)
STATEMENT_TIMEOUT = env.number("STATEMENT_TIMEOUT", 120 if WEB_THREADS else 3_600)
DATABASE_ROUTERS = ["tenants.databases.TenantRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
# Left to itself, Celery accepts any certificate. Options in the URL, such as `ssl_ca_certs`, take this one's place.
CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED} if REDIS_URL.startswith("rediss://") else None
CELERY_BROKER_TRANSPORT_OPTIONS = {**REDIS_TIMEOUTS, "max_retries": 1, "interval_start": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_DEFAULT_QUEUE = "maintenance"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# Otherwise Celery connects to PostgreSQL anew for every task, which costs more than most tasks do.
CELERY_DB_REUSE_MAX = 1_000
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "tenants.sweep", "schedule": 5, "options": {"expires": 5}},
    "chores": {"task": "tenants.start_chores", "schedule": 5, "options": {"expires": 5}},
}

# Web

PUBLIC_URL = env.text("URL", folders.remembered_url(DATA_DIR)).rstrip("/")
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "", "localhost", "127.0.0.1", "[::1]", *env.words("ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# How many proxies in front of the service add to X-Forwarded-For. It serves no TLS itself, so https implies one.
PROXIES = env.number("PROXIES", 1 if PUBLIC_URL.startswith("https://") else 0)

ROOT_URLCONF = "memoryhub.urls"
FILE_UPLOAD_HANDLERS = ["memoryhub.admin.uploads.UnnamedFileHandler"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "memoryhub",
    "erasure",
    "consolidation",
    "memories",
    "tenants",
    "memoryhub.admin.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "django_otp.plugins.otp_static",
    "rest_framework",
    "oauth2_provider",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [folder for folder in (PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates") if folder.is_dir()][
            :1
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "memoryhub.admin.viewer.viewer_context",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["memoryhub.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["memoryhub.api.permissions.HasScope"],
    "DEFAULT_THROTTLE_CLASSES": ["memoryhub.api.throttling.KeyRateThrottle"],
    "DEFAULT_PARSER_CLASSES": ["memoryhub.api.parsers.JsonObjectParser"],
    "DEFAULT_RENDERER_CLASSES": ["memoryhub.api.renderers.OutputRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "memoryhub.api.renderers.AlwaysJson",
    "EXCEPTION_HANDLER": "memoryhub.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}

# It warns of plain HTTP redirects, which our validator confines to loopback.
SILENCED_SYSTEM_CHECKS = ["oauth2_provider.W008"]
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
OAUTH_REUSE_HOURS = env.number("OAUTH_REUSE_HOURS", 7 * 24)
OAUTH2_PROVIDER: dict[str, Any] = {
    "SCOPES": {
        "read": "Recall and read memories",
        "write": "Remember, correct and report outcomes",
        "forget": "Erase memories that it can see",
        "curate": "Edit blocks and skills, and share across workspaces",
        "govern": "Erase and export people, runs and sources",
    },
    "OAUTH2_VALIDATOR_CLASS": "memoryhub.oauth.tokens.Validator",
    "ACCESS_TOKEN_GENERATOR": "memoryhub.oauth.tokens.new_token",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "CIMD_ENABLED": env.flag("OAUTH_CLIENT_DOCUMENTS", True),
    "CIMD_METADATA_FETCHER": "memoryhub.oauth.documents.Fetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["memoryhub.oauth.documents.OnlyForMembers"],
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": env.words("OAUTH_REDIRECT_SCHEMES", "https,http,cursor,vscode"),
    "OAUTH2_PROTECTED_RESOURCE_NAME": "MemoryHub",
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token", "client_credentials"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in (
            "IMPLICIT_GRANT",
            "PASSWORD_GRANT",
            "PKCE_METHOD",
            "PKCE_REQUIRED",
            "ACCESS_TOKEN_TRANSPORT",
            "AUTHZ_RESPONSE_ISS",
            "TOKEN_STORAGE",
            "REFRESH_TOKEN",
            "REDIRECT_URI_MATCHING",
        )
    },
}

# Console

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        # Charts size their bars with style attributes.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        **{directive: ["'none'"] for directive in ("base-uri", "object-src", "frame-ancestors")},
    }
}
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
SESSION_COOKIE_AGE = 12 * 3600
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "memoryhub.admin.oidc.Backend",
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "memoryhub.admin.signin.client_address"
AXES_WHITELIST_CALLABLE = "memoryhub.admin.oidc.is_callback"
AXES_LOCKOUT_CALLABLE = "memoryhub.admin.signin.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
# `next` may hold a search.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next"]
OTP_TOTP_ISSUER = "MemoryHub"

# Without a host, no mail is sent.
EMAIL_HOST = env.text("EMAIL_HOST")
EMAIL_PORT = env.number("EMAIL_PORT", 587)
EMAIL_HOST_USER = env.text("EMAIL_HOST_USER")
EMAIL_HOST_PASSWORD = env.text("EMAIL_HOST_PASSWORD")
EMAIL_USE_SSL = env.flag("EMAIL_USE_SSL")
EMAIL_USE_TLS = env.flag("EMAIL_USE_TLS", EMAIL_PORT == 587)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("DEFAULT_FROM_EMAIL", f"memoryhub@{ALLOWED_HOSTS[0]}")

OIDC_ISSUER = env.text("OIDC_ISSUER")
OIDC_RP_CLIENT_ID = env.text("OIDC_CLIENT_ID")
OIDC_RP_CLIENT_SECRET = env.text("OIDC_CLIENT_SECRET")
OIDC_RP_SIGN_ALGO = env.text("OIDC_ALGORITHM", "RS256")
OIDC_AUTHENTICATION_CALLBACK_URL = "admin:oidc_callback"
OIDC_CREATE_USER = False
OIDC_USE_PKCE = True
OIDC_TIMEOUT = 10

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LOG_LEVEL = env.read("LOG_LEVEL", Literal[tuple(logging.getLevelNamesMapping())], "WARNING")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "memoryhub.observe.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": LOG_LEVEL},
    # Django logs the path of every refused request, and paths hold run ids and keys.
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Below this level, these quote what they send and receive.
        **{name: {"level": "ERROR"} for name in ("mcp", "httpx", "httpcore", "oauthlib", "oauth2_provider", "psycopg")},
    },
}
METRICS_TOKEN = env.text("METRICS_TOKEN")
TRACE_TEXT = env.flag("TRACE_TEXT")

# Memory

LEDGER_FILE = Path(env.text("LEDGER_FILE") or DATA_DIR / "erasure-ledger.jsonl")
WEBHOOK_NETWORKS = env.words("WEBHOOK_NETWORKS")
GUARD_PROCESSORS = [
    "memories.guard.secrets.processor",
    "memories.guard.personal_data.processor",
    "memories.guard.instructions.processor",
    *env.words("GUARD_PROCESSORS"),
]

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# After a change to EMBEDDING, `memoryhub reembed` brings earlier memories in line.
EMBEDDING = {
    "model": env.text("EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2"),
    "url": env.text("EMBEDDING_URL"),
    "file": env.text("EMBEDDING_FILE"),
    "pooling": env.text("EMBEDDING_POOLING"),
    "query_prefix": env.text("EMBEDDING_QUERY_PREFIX"),
    "passage_prefix": env.text("EMBEDDING_PASSAGE_PREFIX"),
    "dimensions": env.number("EMBEDDING_DIMENSIONS", 0),
}
EMBEDDING_API_KEY = env.text("EMBEDDING_API_KEY")
EMBEDDING_PREVIOUS_API_KEY = env.text("EMBEDDING_PREVIOUS_API_KEY")
EMBEDDING_THREADS = env.number("EMBEDDING_THREADS", 1)
EMBEDDING_TIMEOUT = env.number("EMBEDDING_TIMEOUT", 10)

CHAT_URL = env.text("CHAT_URL")
CHAT_MODEL = env.text("CHAT_MODEL")
CHAT_API_KEY = env.text("CHAT_API_KEY")
CHAT_MAX_TOKENS = env.number("CHAT_MAX_TOKENS", 16_000)
CHAT_TIMEOUT_SECONDS = env.number("CHAT_TIMEOUT", 120)

RERANK_URL = env.text("RERANK_URL")
RERANK_MODEL = env.text("RERANK_MODEL")
RERANK_API_KEY = env.text("RERANK_API_KEY")
RERANK_TIMEOUT = env.number("RERANK_TIMEOUT", 3)
