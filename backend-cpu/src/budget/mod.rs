//! A limit on the number of tokens, within which the masks close the text.
//!
//! Every state of the machine has a **cost**: a number of tokens that is enough to finish from it. A token is allowed
//! when the cost after it fits in what is left. Costs are *consistent*: from any state that cannot end, some token
//! lowers the cost. So the masks never lead to a dead end, although a cost may lie a little above the true least.

mod costs;
mod even;
mod graph;
mod narrow;
mod needs;
mod peaks;
mod plans;
mod pricing;
mod rollout;
mod stack;

use smallvec::SmallVec;

pub use self::costs::Costs;
pub(crate) use self::even::SubtreeBytes;
use self::narrow::Narrowed;
pub use self::needs::Way;
pub use self::plans::Part;
pub use self::rollout::{Guide, digits_to_multiple};
use self::stack::StackCosts;
use crate::{Machine, Thread, Vocabulary};

/// The cost of a state from which no way to finish is known. Sums of costs saturate here.
pub const ENDLESS: u32 = u32::MAX;

/// A limit is too small for the shortest text that the matcher knows how to spell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`max_tokens` is {limit}, but {}", match needed {
    Some(needed) => format!("the shortest valid output takes {needed} tokens"),
    None => "no valid output was found that is short enough to plan".to_owned(),
})]
pub struct TooFewTokens {
    /// The limit asked for.
    pub limit: usize,
    /// The least limit that would do, if any would.
    pub needed: Option<usize>,
}

/// The cost of `machine`, if it is not endless.
pub(crate) fn tokens_to_finish(machine: &Machine, vocabulary: &Vocabulary) -> Option<usize> {
    let cost = StackCosts::new(Costs::of(machine.tables(), vocabulary)).cost(machine, vocabulary);
    (cost != ENDLESS).then_some(cost as usize)
}

/// The limit of one matcher, whose machine takes one step a token.
#[derive(Clone, Debug)]
pub(crate) struct TokenLimit {
    max_tokens: usize,
    stack: StackCosts,
    /// Threads whose mask was narrowed, and a cost that none of its tokens exceeds. A string keeps its threads.
    known_ceiling: Option<(SmallVec<[Thread; 2]>, u32)>,
    /// How many tokens had been taken when a mask first lost one to the limit.
    steered_at: Option<usize>,
}

impl TokenLimit {
    pub fn new(max_tokens: usize, machine: &Machine, vocabulary: &Vocabulary) -> Result<Self, TooFewTokens> {
        let needed = tokens_to_finish(machine, vocabulary).map(|cost| machine.depth() + cost);
        if needed.is_none_or(|needed| needed > max_tokens) && !machine.tables().is_unsatisfiable() {
            return Err(TooFewTokens { limit: max_tokens, needed });
        }
        let stack = StackCosts::new(Costs::of(machine.tables(), vocabulary));
        Ok(Self { max_tokens, stack, known_ceiling: None, steered_at: None })
    }

    pub fn forget_steering(&mut self) {
        self.steered_at = None;
    }

    pub fn has_steered(&self) -> bool {
        self.steered_at.is_some()
    }

    /// Takes `bytes` as one step of `machine`, if it allows them and can still finish in time.
    pub fn step(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, bytes: &[u8]) -> bool {
        let (depth, known) = (machine.depth(), self.stack.extent());
        let fits = self
            .allowance(machine)
            .is_some_and(|allowance| machine.step_bytes(bytes) && self.stack.cost(machine, vocabulary) <= allowance);
        if !fits {
            machine.rewind_to(depth);
            self.stack.truncate(known);
        }
        fits
    }

    /// Follows a machine that went back to `tokens` tokens.
    pub fn rewind_to(&mut self, tokens: usize) {
        self.stack.truncate(0);
        self.known_ceiling = None;
        self.steered_at = self.steered_at.filter(|&at| at <= tokens);
    }

    /// Removes from the mask of `machine` the tokens after which it could not finish in time.
    pub fn narrow(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, mask: &mut [u32]) {
        let lost_tokens = match self.allowance(machine) {
            None => {
                let had_tokens = mask.iter().any(|&word| word != 0);
                mask.fill(0);
                had_tokens
            }
            Some(allowance) if self.ceiling(machine, vocabulary) <= allowance => false,
            Some(allowance) => {
                let Narrowed { ceiling, lost_tokens } =
                    narrow::run(machine, vocabulary, &mut self.stack, allowance, mask);
                self.known_ceiling = (!lost_tokens).then(|| (machine.threads().into(), ceiling));
                lost_tokens
            }
        };
        if lost_tokens {
            self.steered_at.get_or_insert(machine.depth());
        }
    }

    /// The highest cost that the next token may leave, if there is room for a next token.
    fn allowance(&self, machine: &Machine) -> Option<u32> {
        let left = self.max_tokens.checked_sub(machine.depth() + 1)?;
        Some(left.min(ENDLESS as usize - 1) as u32)
    }

    /// A cost that no token leads above, found without looking at any.
    fn ceiling(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> u32 {
        // Less room under a maximum allows fewer tokens, and changes no cost.
        let is_within = |(now, then): (&Thread, &Thread)| {
            now.bounds.max <= then.bounds.max
                && (now.state, now.bounds.min, now.stack, now.registers)
                    == (then.state, then.bounds.min, then.stack, then.registers)
        };
        let known = self.known_ceiling.as_ref().filter(|(threads, _)| {
            threads.len() == machine.threads().len() && machine.threads().iter().zip(threads).all(is_within)
        });
        known.map_or(ENDLESS, |known| known.1).min(self.stack.ceiling(machine, vocabulary))
    }
}
