//! One file a command: its flags, its help and what it prints.

mod check;
mod compile;
mod describe;
mod eval;
mod fuzz;
mod generate;
mod lint;
mod sample;

pub use check::Check;
pub use compile::Compile;
pub use describe::Describe;
pub use eval::Eval;
pub use fuzz::Fuzz;
pub use generate::Generate;
pub use lint::Lint;
pub use sample::Sample;
