//! Lark grammars, with the meaning that Lark 1.3's Earley parser and its dynamic lexers give them.
//!
//! | Step | Files | Result |
//! |---|---|---|
//! | Read | `syntax`, `literal`, `definitions` | The definitions of the grammar and its imports |
//! | Expand | `pattern`, `network` | One regex a terminal, and one automaton over terminals a rule |
//! | Lex | `formula`, `matching`, `lexer`, `scan` | What each terminal matches after each *boundary* |
//! | Join | `product`, `emit` | Rules of the IR, specialized to the boundaries that reach them |
//!
//! Where a terminal ends depends on the text after it: `NAME "from"` does not take `afrom`. A boundary holds that
//! condition, with what a lookbehind needs of the text before. Folding it into the rules leaves the machine no lexer.

mod definitions;
mod emit;
mod formula;
mod lexer;
mod literal;
mod matching;
mod network;
mod pattern;
mod product;
mod scan;
mod syntax;
#[cfg(test)]
mod tests;

use maskwright_ir::RuleId;
pub use maskwright_options::{LarkOptions, Lexer};

use self::definitions::Definitions;
use self::network::Network;
use self::product::Product;
use crate::{Context, Diagnostic};

/// Lowers the grammar in `source`.
pub fn lower(source: &str, options: &LarkOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let definitions = Definitions::load(source, &context.library, context.budget)?;
    let network = Network::build(&definitions, options, context)?;
    let mut product = Product::explore(&network, options.lexer, context.budget)?;
    context.warnings.extend(product.warnings(&definitions.syntax)?);
    emit::emit(&mut product, options.max_ignored, context)
}
