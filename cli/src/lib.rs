//! The maskwright command.
