//! Internal to maskwright: the tables on a wgpu device.
