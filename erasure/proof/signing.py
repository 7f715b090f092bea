"""Ed25519 signatures over JSON documents: certificates, and the lines of the ledger."""

import base64
import hashlib
import json
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings


def public_keys() -> list[str]:
    """This install's keys, the current one first."""
    return [_public(_private(secret)) for secret in settings.SIGNING_KEYS]


def sign(document: dict[str, Any]) -> dict[str, Any]:
    key = _private(settings.SIGNING_KEYS[0])
    signed = document | {"algorithm": "Ed25519", "publicKey": _public(key)}
    return signed | {"signature": base64.b64encode(key.sign(_canonical(signed))).decode()}


def is_intact(document: dict[str, Any]) -> bool:
    """Whether the key that the document names signed exactly this. Whose key that is, is a separate question."""
    try:
        key = Ed25519PublicKey.from_public_bytes(_decode(document["publicKey"]))
        key.verify(_decode(document["signature"]), _canonical({k: v for k, v in document.items() if k != "signature"}))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return False
    return True


def _decode(text: str) -> bytes:
    data = base64.b64decode(text, validate=True)
    if base64.b64encode(data).decode() != text:
        raise ValueError("Base64 has spare bits, and these were changed.")
    return data


def _canonical(document: dict[str, Any]) -> bytes:
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def _private(secret: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())


def _public(key: Ed25519PrivateKey) -> str:
    return base64.b64encode(key.public_key().public_bytes_raw()).decode()
