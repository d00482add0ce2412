"""A seeded campaign of faults against numbered records. `make chaos ARGS=--help` runs it."""
