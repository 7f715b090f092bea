from memories.guard.screening import Finding, Match, Processor, Screened, screen

__all__ = ["Finding", "Match", "Processor", "Screened", "screen"]
