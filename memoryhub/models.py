from memoryhub.oauth.models import Consent

__all__ = ["Consent"]
