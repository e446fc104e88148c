"""Drone frames: where they lie on the ground, and the animals in them."""
