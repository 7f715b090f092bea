import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from erasure.proof.certificate import TYPE
from erasure.proof.signing import is_intact, public_keys
from memoryhub import environment
from memoryhub.management.base import ProductCommand

LARGEST_CERTIFICATE = 1024 * 1024


class Command(ProductCommand):
    help = "Check an erasure certificate. It needs no server and no network."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--public-key", help="the issuer's key, as GET /v1/signing-keys gives it")

    def handle(self, *args: Any, file: Path, public_key: str | None, **options: Any) -> None:
        certificate = _read(file)
        if not is_intact(certificate):
            raise CommandError(
                "INVALID: the signature does not match. The certificate was changed after it was signed."
            )
        signer = certificate["publicKey"]
        is_install = (settings.DATA_DIR / "url").exists() or environment.text("SIGNING_KEYS")
        if public_key and signer != public_key:
            raise CommandError(f"INVALID: it was signed with {signer}, not with the key that you gave.")
        if not public_key and is_install and signer not in public_keys():
            raise CommandError(
                f"It was signed with {signer}, which is not this install's. Give its issuer's --public-key."
            )
        self.say(f"Valid: erasure {certificate.get('erasureId')} was complete at {certificate.get('completedAt')}.")
        if reference := certificate.get("reference"):
            self.say(f"Reference: {reference}")
        for warning in certificate.get("warnings", []):
            self.say(f"Warning: {warning}")
        for store, count in certificate.get("counts", {}).items():
            self.say(f"  {count:>9,} {store}")
        if public_key or signer in public_keys():
            self.say(f"Signed by {'the key that you gave' if public_key else 'this install'}: {signer}")
        else:
            self.say(
                f"Signed with {signer}. Anyone can make a key: pass the issuer's --public-key to check whose it is."
            )


def _read(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > LARGEST_CERTIFICATE:
            raise CommandError(f"{file} is too large to be a certificate.")
        certificate = json.loads(file.read_bytes(), object_pairs_hook=_refuse_repeats)
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{file} is not a certificate in JSON: {error}.") from None
    if not isinstance(certificate, dict) or certificate.get("type") != TYPE:
        raise CommandError(f"{file} is not an erasure certificate.")
    return certificate


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse JSON with a repeated key: a person would read the first value, while the signature would cover the second."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return dict(pairs)
