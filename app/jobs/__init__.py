"""Durable background work. The jobs table is the truth; a broker only carries ids."""
