//! Internal to maskwright: the WGSL sources.
