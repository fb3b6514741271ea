//! Internal to maskwright: the automaton IR. Depend on `maskwright` instead; this crate changes freely.
//!
//! A [`Module`] is a set of [`Rule`]s. A rule is an [`Automaton`] whose edges read a byte, call a rule or read
//! nothing. Frontends build a module, passes rewrite it, and back ends take it as an [`Analyzed`].

mod analysis;
mod automaton;
mod budget;
mod byte_set;
#[cfg(feature = "compile")]
mod dot;
mod effect;
mod ids;
mod interner;
mod leaf;
mod lengths;
mod limits;
mod module;
#[cfg(feature = "compile")]
pub mod normal;
#[cfg(feature = "testing")]
pub mod random;
pub mod reference;
pub mod special;
mod statistics;
#[cfg(feature = "compile")]
pub mod text;
#[cfg(feature = "compile")]
mod verify;
#[cfg(feature = "compile")]
pub mod walk;

pub use analysis::{Analyzed, first_bytes};
pub use automaton::{Accept, Automaton, AutomatonBuilder, Edge, Label, Symbol};
pub use budget::{Budget, Cache, Cached, Interrupt, Receipts};
pub use byte_set::ByteSet;
#[cfg(feature = "compile")]
pub use dot::dot;
pub use effect::{Effect, FlagSet, Op, last_quoted};
pub use ids::{EffectId, FilterId, RuleId, StateId};
pub use interner::Interner;
pub use leaf::Leaf;
pub use lengths::{Bounds, LengthSet, Lengths};
pub use limits::{Exceeded, Limits};
pub use module::{Body, Module, ModuleBuilder, Rule};
pub use statistics::Statistics;
#[cfg(feature = "compile")]
pub use verify::{Violation, verify, verify_final};
