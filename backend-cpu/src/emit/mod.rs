//! Lays a module out as tables.

mod body;
mod covers;
mod effect;
mod relink;

use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::{Analyzed, Body, ByteSet, RuleId};

use self::body::{BodyWriter, PendingCall};
pub use self::relink::Relinkable;
use crate::Tables;
use crate::layout::{self, BYTE_SET_WORDS, call, header, state};

impl Tables {
    /// Emits `analyzed`. The same module always gives the same words.
    pub fn emit(analyzed: &Analyzed) -> Self {
        Self::from_trusted(Relinkable::emit(analyzed).words)
    }
}

impl Relinkable {
    /// Emits `analyzed`, and remembers where its addresses are.
    pub fn emit(analyzed: &Analyzed) -> Self {
        let module = analyzed.module();
        let mut emitter = Emitter::new(analyzed);
        let starts: Vec<u32> = module.rule_ids().map(|rule| emitter.place(rule)).collect();
        emitter.link(&starts);

        let Emitter { mut words, bodies, states, calls, .. } = emitter;
        let bounds = module.rule(module.start).bounds.unwrap_or(maskwright_ir::Bounds::ANY);
        words[header::START as usize] = starts[module.start.index()];
        words[header::MIN as usize] = bounds.min;
        words[header::MAX as usize] = bounds.max;
        words[header::BODIES as usize] = bodies;
        words[header::STATES as usize] = states;
        let state_counts = module.rules.iter().map(|rule| rule.automaton().state_count() as u32).collect();
        Self { words, starts, calls: calls.iter().map(|call| call.address as u32).collect(), state_counts }
    }
}

struct Emitter<'a> {
    analyzed: &'a Analyzed,
    words: Vec<u32>,
    calls: Vec<PendingCall>,
    /// The address of each leaf's body, by the leaf and whether it is counted.
    leaves: HashMap<(usize, bool), usize>,
    bodies: u32,
    states: u32,
}

impl<'a> Emitter<'a> {
    fn new(analyzed: &'a Analyzed) -> Self {
        let estimate = analyzed.module().rules.iter().map(|rule| {
            let automaton = rule.automaton();
            128 + automaton.state_count() * state::WORDS as usize + automaton.all_edges().len() * call::WORDS as usize
        });
        let mut words = Vec::with_capacity(estimate.sum::<usize>().min(1 << 22));
        words.resize(header::WORDS as usize, 0);
        Self { analyzed, words, calls: Vec::new(), leaves: HashMap::default(), bodies: 0, states: 0 }
    }

    /// Gives `rule` a body, and returns the address of its start.
    fn place(&mut self, id: RuleId) -> u32 {
        let (rule, lengths) = (self.analyzed.module().rule(id), self.analyzed.lengths(id));
        let writer = BodyWriter { module: self.analyzed.module(), automaton: rule.automaton(), lengths };
        let end = self.words.len();
        let address = match &rule.body {
            Body::Own(_) => {
                writer.write(&mut self.words, &mut self.calls);
                end
            }
            Body::Shared(leaf) => {
                *self.leaves.entry((Arc::as_ptr(leaf).addr(), lengths.is_some())).or_insert_with(|| {
                    self.words.extend_from_slice(leaf.words(lengths.is_some(), || writer.write_leaf()));
                    end
                })
            }
        };
        let body = &mut self.words[address..];
        if address == end {
            body[layout::body::NUMBER as usize] = self.bodies;
            self.bodies += 1;
            self.states += rule.automaton().state_count() as u32;
        }
        for (word, bits) in body[layout::body::FOLLOW as usize..].iter_mut().zip(set_words(self.analyzed.follow(id))) {
            *word |= bits;
        }
        address as u32 + body[layout::body::START as usize]
    }

    /// Points each call at its callee and at its first bytes, which go behind the bodies.
    fn link(&mut self, starts: &[u32]) {
        let mut sets = HashMap::default();
        for &PendingCall { address, rule, filter } in &self.calls {
            let first = *sets.entry((rule, filter)).or_insert_with(|| {
                self.words.extend(set_words(self.analyzed.first(rule) & self.analyzed.module().filter(filter)));
                self.words.len() as u32 - BYTE_SET_WORDS
            });
            self.words[address + call::CALLEE as usize] = starts[rule.index()];
            self.words[address + call::FIRST as usize] = first;
        }
    }
}

pub(crate) fn set_words(set: ByteSet) -> [u32; BYTE_SET_WORDS as usize] {
    std::array::from_fn(|word| (set.0[word / 2] >> (word % 2 * 32)) as u32)
}
