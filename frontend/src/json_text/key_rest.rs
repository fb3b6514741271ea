//! The rest of a key that has left the trie of the declared ones.

use std::sync::{Arc, LazyLock};

use maskwright_ir::{Automaton, Budget, ByteSet, Edge, Label, Leaf, StateId, Symbol};

use super::shortest_string;
use crate::text::Language;

/// A place in a key of the shortest spelling: between two characters, or inside one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyRest(u8);

struct Rest {
    next: [u8; 256],
    first_bytes: ByteSet,
    leaf: Arc<Leaf>,
}

static RESTS: LazyLock<Vec<Rest>> = LazyLock::new(|| {
    let key = shortest_string(&Language::any(), &Budget::default()).expect("one state fits the default budget");
    let key = key.automaton();
    key.states().map(|state| Rest::new(key, state)).collect()
});

impl Rest {
    fn new(key: &Automaton, state: StateId) -> Self {
        let mut next = [0; 256];
        for edge in key.edges(state) {
            if let Symbol::Bytes { low, high } = edge.label.symbol {
                next[low.into()..=high.into()].fill(edge.target.0 as u8);
            }
        }
        let order = key.reached(state, |_| true);
        let mut rest = Automaton::with_capacity(order.len(), key.all_edges().len());
        for &from in &order {
            let renumbered = key.edges(from).iter().map(|edge| {
                let index = order.iter().take_while(|&&known| known != edge.target).count();
                Edge { label: Label { ticks: false, ..edge.label }, target: StateId::new(index) }
            });
            rest.push_state(key.accept(from), renumbered);
        }
        Self { next, first_bytes: key.bytes_read(state), leaf: Leaf::new(rest) }
    }
}

impl KeyRest {
    /// After the opening quote, and after each whole character.
    pub const START: Self = Self(1);

    fn rest(self) -> &'static Rest {
        &RESTS[usize::from(self.0)]
    }

    /// The place after `byte`, which is one of [`first_bytes`](Self::first_bytes).
    pub fn step(self, byte: u8) -> Self {
        debug_assert!(self.first_bytes().contains(byte));
        Self(self.rest().next[usize::from(byte)])
    }

    /// The bytes that may come next. Between characters the closing quote is one.
    pub fn first_bytes(self) -> ByteSet {
        self.rest().first_bytes
    }

    /// The rest of any key from here, through the closing quote.
    pub fn leaf(self) -> Arc<Leaf> {
        self.rest().leaf.clone()
    }
}
