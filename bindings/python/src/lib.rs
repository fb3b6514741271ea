//! The maskwright Python package.
