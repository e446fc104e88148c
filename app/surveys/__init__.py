"""Drone surveys: frames, the boxes on them, and the animals that those are."""
