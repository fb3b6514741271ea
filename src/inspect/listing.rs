//! The compiler's stages, as text.

use maskwright_backend_cpu::Tables;
use maskwright_ir::Statistics;

use crate::{CompileError, Compiler, Constraint};
use maskwright_options::named_values;

named_values! {
    /// What [`Compiler::list`] prints. The texts are for people and tools to read, and may change between versions.
    Listing as "listing" {
        /// The optimized automata, in the IR's text form.
        Ir = "ir",
        /// The same as a Graphviz graph.
        Dot = "dot",
        /// The automata as the frontends built them, before any pass, as a Graphviz graph.
        UnoptimizedDot = "unoptimized-dot",
        /// The sizes of the optimized automata, and that of the tables.
        Stats = "stats",
    }
}

impl Compiler {
    /// Compiles `constraint` and prints one stage.
    pub fn list(&self, constraint: &Constraint, listing: Listing) -> Result<String, CompileError> {
        let analyzed = || self.analyze(constraint).map(|analysis| analysis.analyzed);
        Ok(match listing {
            Listing::Ir => maskwright_ir::text::print(analyzed()?.module()),
            Listing::Dot => maskwright_ir::dot(analyzed()?.module()),
            Listing::UnoptimizedDot => maskwright_ir::dot(&self.unoptimized(constraint)?),
            Listing::Stats => {
                let analyzed = analyzed()?;
                format!("{}table bytes: {}\n", Statistics::of(&analyzed), size_of_val(Tables::emit(&analyzed).words()))
            }
        })
    }
}
