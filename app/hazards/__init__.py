"""Strikes, dispersal, and the one picture of a site's wildlife hazard that they make with everything else."""
