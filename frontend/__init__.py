"""The dashboard: page routes, templates, figures and scripts."""
