"""Benchmarks of pinfeed beside other loaders. bench/run is the way in."""
