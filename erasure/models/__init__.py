from erasure.models.governance import Hold, Quarantine, Webhook
from erasure.models.requests import Claim, Erasure, Reach

__all__ = ["Claim", "Erasure", "Hold", "Quarantine", "Reach", "Webhook"]
