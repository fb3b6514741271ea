//! Internal to maskwright: the passes over the IR. Depend on `maskwright` instead; this crate changes freely.
//!
//! [`optimize`] takes a module as a frontend built it to the form that back ends run. Every pass keeps the language.

mod call_graph;
mod counts;
mod edges;
mod expand;
mod flatten;
mod inline;
mod leaves;
mod left_recursion;
mod merge;
mod normalize;
mod nullable;
mod pipeline;
mod survey;
mod tail_calls;
mod ticks;
mod trim;
mod unreachable;
mod workspace;

pub use pipeline::{optimize, optimize_observed};
