from memories.guard.screening import Finding, Screened, screen

__all__ = ["Finding", "Screened", "screen"]
