"""Where the time went, from the engine's trace or a cuzk log."""
