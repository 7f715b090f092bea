"""The temporal graph, and ways to move through what is known. All of it is read from memories that the caller sees."""
