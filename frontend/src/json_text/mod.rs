//! The spelling of JSON values.

pub mod number;
