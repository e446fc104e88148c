"""Finding and naming the animals in surveys, and learning to from their review."""
