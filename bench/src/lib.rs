//! Benchmarks of maskwright beside its peers.
