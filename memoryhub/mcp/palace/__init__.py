"""agentsmemory's `am_*` tools. A wing is an application, a room a topic, and a drawer a memory."""
