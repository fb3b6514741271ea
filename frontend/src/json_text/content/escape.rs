//! One automaton, with each byte that JSON escapes replaced by its shortest escape.

use std::sync::LazyLock;

use maskwright_ir::{Accept, Automaton, Budget, ByteSet, Edge, EffectId, Interner, Label, StateId, Symbol};

use super::Import;
use crate::Diagnostic;
use crate::json_text::spell;

/// The bytes that stand for themselves.
const PLAIN: [(u8, u8); 3] = [(0x20, 0x21), (0x23, 0x5B), (0x5D, 0xFF)];
const ESCAPED: [(u8, u8); 3] = [(0, 0x1F), (b'"', b'"'), (b'\\', b'\\')];

pub fn escaped_bytes() -> ByteSet {
    ESCAPED.into_iter().fold(ByteSet::EMPTY, |set, (low, high)| set | ByteSet::range(low, high))
}

/// Which texts of the automaton are kept, and what stands around them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Whole,
    /// Between quotes. The automaton is a leaf.
    Quoted,
    /// Those that begin with one of these escaped bytes. The automaton is a leaf.
    Only(ByteSet),
}

/// What follows the backslash, and where it leads.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Escape {
    letters: &'static [u8],
    ticks: bool,
    target: StateId,
}

pub struct Escaper<'e, 'i, 'c> {
    budget: &'e Budget,
    /// A leaf has no calls and no effects, so it needs none.
    import: Option<&'e mut Import<'i, 'c>>,
    /// The states inside escapes, which come after all others, from `first_inner` on.
    inner: Interner<Vec<Edge>>,
    first_inner: u32,
    /// How many states come before those of the original.
    shift: u32,
}

impl<'e, 'i, 'c> Escaper<'e, 'i, 'c> {
    pub fn plain(budget: &'e Budget) -> Self {
        Self { budget, import: None, inner: Interner::default(), first_inner: 0, shift: 0 }
    }

    pub fn new(budget: &'e Budget, import: &'e mut Import<'i, 'c>) -> Self {
        Self { import: Some(import), ..Self::plain(budget) }
    }

    pub fn run(mut self, original: &Automaton, entry: Entry) -> Result<Automaton, Diagnostic> {
        let (is_quoted, quote) = (entry == Entry::Quoted, Label::byte(b'"'));
        self.shift = u32::from(entry != Entry::Whole);
        let end = StateId(self.shift + original.state_count() as u32);
        self.first_inner = end.0 + u32::from(is_quoted);
        let mut escaped = Automaton::with_capacity(end.index() + 1, original.all_edges().len());
        let mut edges = Vec::new();
        match entry {
            Entry::Whole => {}
            Entry::Quoted => _ = escaped.push_state(Accept::No, [Edge { label: quote, target: StateId(1) }]),
            Entry::Only(first) => {
                self.escapes(original.edges(StateId::START), first, &mut edges)?;
                escaped.push_state(Accept::No, edges.drain(..));
            }
        }
        for state in original.states() {
            self.budget.spend(2 + 2 * original.edges(state).len())?;
            self.unescaped(original.edges(state), &mut edges)?;
            self.escapes(original.edges(state), ByteSet::ALL, &mut edges)?;
            let accept = match original.accept(state) {
                Accept::Yes if is_quoted => {
                    edges.push(Edge { label: quote, target: end });
                    Accept::No
                }
                Accept::If(guard) => self.effect(Some(guard), None)?.map_or(Accept::Yes, Accept::If),
                plain => plain,
            };
            edges.sort_unstable();
            escaped.push_state(accept, edges.drain(..));
        }
        if is_quoted {
            escaped.push_state(Accept::Yes, []);
        }
        self.inner.values().iter().for_each(|edges| _ = escaped.push_state(Accept::No, edges.iter().copied()));
        self.budget.check_states(escaped.state_count())?;
        Ok(escaped)
    }

    /// Appends all that `originals` read but the escaped bytes.
    fn unescaped(&mut self, originals: &[Edge], edges: &mut Vec<Edge>) -> Result<(), Diagnostic> {
        for &Edge { label, target } in originals {
            let (effect, target) = (self.effect(label.effect, None)?, StateId(target.0 + self.shift));
            let edge = |symbol| Edge { label: Label { symbol, effect, ..label }, target };
            match (label.symbol, &mut self.import) {
                (Symbol::Bytes { low, high }, _) => {
                    edges.extend(overlaps(PLAIN, low, high).map(|(low, high)| edge(Symbol::Bytes { low, high })));
                }
                (Symbol::Call { rule, filter }, Some(import)) => {
                    let filter = filter.map(|filter| import.content.filter(Some(filter)));
                    edges.extend(import.calls(rule, filter)?.into_iter().map(edge));
                }
                (symbol, _) => edges.push(edge(symbol)),
            }
        }
        Ok(())
    }

    /// Appends the backslashes for the escaped bytes among `wanted` that `originals` read.
    fn escapes(&mut self, originals: &[Edge], wanted: ByteSet, edges: &mut Vec<Edge>) -> Result<(), Diagnostic> {
        let mut without_effect = Vec::new();
        for &Edge { label, target } in originals {
            let Symbol::Bytes { low, high } = label.symbol else { continue };
            for byte in overlaps(ESCAPED, low, high).flat_map(|(low, high)| low..=high).filter(|&b| wanted.contains(b))
            {
                self.budget.spend(8)?;
                let escape =
                    Escape { letters: letters(byte), ticks: label.ticks, target: StateId(target.0 + self.shift) };
                match self.effect(label.effect, Some(byte))? {
                    None => without_effect.push(escape),
                    effect => edges.push(self.backslash(&mut [escape], effect)),
                }
            }
        }
        if !without_effect.is_empty() {
            edges.push(self.backslash(&mut without_effect, None));
        }
        Ok(())
    }

    /// The backslash ticks for `escapes` if they all do. Otherwise their last bytes tick, which spares a fork.
    fn backslash(&mut self, escapes: &mut [Escape], effect: Option<EffectId>) -> Edge {
        let ticks = escapes.iter().all(|escape| escape.ticks);
        escapes.iter_mut().for_each(|escape| escape.ticks &= !ticks);
        escapes.sort_unstable();
        Edge { label: Label { ticks, effect, ..Label::byte(b'\\') }, target: self.trie(escapes, 0) }
    }

    /// The state that reads the sorted `escapes` from `depth` on. None of them begins with another.
    fn trie(&mut self, escapes: &[Escape], depth: usize) -> StateId {
        let mut edges = Vec::new();
        for group in escapes.chunk_by(|a, b| a.letters[depth] == b.letters[depth]) {
            let label = Label::byte(group[0].letters[depth]);
            if depth + 1 < group[0].letters.len() {
                edges.push(Edge { label, target: self.trie(group, depth + 1) });
            } else {
                edges.extend(
                    group.iter().map(|&Escape { ticks, target, .. }| Edge { label: Label { ticks, ..label }, target }),
                );
            }
        }
        StateId(self.first_inner + self.inner.intern(edges))
    }

    fn effect(&mut self, original: Option<EffectId>, escaped: Option<u8>) -> Result<Option<EffectId>, Diagnostic> {
        let Some((original, import)) = original.zip(self.import.as_mut()) else { return Ok(None) };
        let effect = import.effect(import.content.effect(original), escaped)?;
        self.budget.spend(32 * effect.len())?;
        Ok(Some(import.context.module.effect(effect)))
    }
}

/// The parts of `ranges` from `low` to `high`.
fn overlaps(ranges: [(u8, u8); 3], low: u8, high: u8) -> impl Iterator<Item = (u8, u8)> {
    ranges.into_iter().map(move |range| (range.0.max(low), range.1.min(high))).filter(|part| part.0 <= part.1)
}

/// What follows the backslash in the escape of `byte`.
fn letters(byte: u8) -> &'static [u8] {
    static SPELLINGS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
        let spelled = |byte: u8| {
            let mut spelling = Vec::new();
            spell(char::from(byte).encode_utf8(&mut [0; 4]), &mut spelling);
            spelling
        };
        (0..=b'\\').map(spelled).collect()
    });
    &SPELLINGS[usize::from(byte)][1..]
}
