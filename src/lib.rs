//! A grammar compiler for constrained decoding.
