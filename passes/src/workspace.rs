//! What the passes share: the budget, and buffers that serve one rule after another.

use maskwright_ir::normal::{Determinizer, Minimizer};
use maskwright_ir::{Automaton, Budget, Exceeded};

pub(crate) struct Workspace<'a> {
    pub budget: &'a Budget,
    pub determinizer: Determinizer,
    pub minimizer: Minimizer,
}

impl<'a> Workspace<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { budget, determinizer: Determinizer::default(), minimizer: Minimizer::default() }
    }

    /// Determinizes and minimizes an automaton that a pass has rewritten.
    pub fn normalize(&mut self, automaton: &mut Automaton) -> Result<(), Exceeded> {
        self.determinizer.determinize(automaton, self.budget)?;
        *automaton = self.minimizer.minimize(automaton, self.budget)?;
        Ok(())
    }
}
