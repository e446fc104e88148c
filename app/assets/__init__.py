"""The turbines and runways that a site guards."""
