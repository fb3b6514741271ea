//! Free text without some words, and with a bound on their number.
//!
//! Each [`Progress`] of the search for bans is a state. It reads all of Unicode, but differs from its fallback in only a
//! few characters. So its **row** of edges is a copy of the fallback's with those patched, and shares the states inside
//! all other characters. The work is linear in the bans.

use std::sync::LazyLock;

use foldhash::HashMap;
use maskwright_ir::{Accept, Automaton, Bounds, Budget, Edge, Exceeded, Label, Leaf, Rule, RuleId, StateId, Symbol};
use maskwright_options::TextOptions;

use super::bans::{Bans, Progress};
use super::characters::{LETTERS, MARKS, Role, SPACES};
use crate::text::{CharSet, Move, Utf8Builder};
use crate::{Context, Diagnostic};

/// The first states, which stand for text that is clear after a character of each role.
const ROLES: [Role; 3] = [Role::Space, Role::Letter, Role::Other];

/// Sorted byte edges.
type Row = Vec<Edge>;

/// Lowers the texts within `options`.
pub fn text(options: &TextOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let bans = Bans::new(&options.bans, context.budget)?;
    let mut builder = Builder::new(&bans, context.budget);
    while let Some(progress) = builder.pending.pop() {
        let (state, needs_letter) = (builder.states[&progress].index(), bans.needs_letter(progress)?);
        builder.rows[state] = builder.row(progress, needs_letter)?;
        builder.accepts[state] = if needs_letter { Accept::No } else { Accept::Yes };
    }
    let mut automaton = Automaton::with_capacity(builder.rows.len(), builder.rows.iter().map(Vec::len).sum());
    builder.accepts.into_iter().zip(builder.rows).for_each(|(accept, row)| _ = automaton.push_state(accept, row));
    let words = Bounds { min: 0, max: options.max_words.unwrap_or(Bounds::UNLIMITED) };
    Ok(context.module.add(Rule::shared("text", Leaf::new(automaton)).counted(words)))
}

struct Builder<'a> {
    bans: &'a Bans<'a>,
    budget: &'a Budget,
    /// By state, as is `accepts`.
    rows: Vec<Row>,
    accepts: Vec<Accept>,
    states: HashMap<Progress, StateId>,
    pending: Vec<Progress>,
    /// The rows that have served as a fallback, by whether they read only letters.
    fallbacks: HashMap<(Progress, bool), Row>,
}

impl<'a> Builder<'a> {
    fn new(bans: &'a Bans<'a>, budget: &'a Budget) -> Self {
        let (states, fallbacks) = Default::default();
        let mut this =
            Self { bans, budget, rows: Vec::new(), accepts: Vec::new(), states, pending: Vec::new(), fallbacks };
        ROLES.into_iter().for_each(|role| _ = this.state_of(Progress::clear(role)));
        this
    }

    fn add_state(&mut self, row: Row) -> StateId {
        self.rows.push(row);
        self.accepts.push(Accept::No);
        StateId::new(self.rows.len() - 1)
    }

    fn state_of(&mut self, progress: Progress) -> StateId {
        self.states.get(&progress).copied().unwrap_or_else(|| {
            let state = self.add_state(Row::new());
            self.states.insert(progress, state);
            self.pending.push(progress);
            state
        })
    }

    fn row(&mut self, progress: Progress, only_letters: bool) -> Result<Row, Exceeded> {
        let (mut unknown, mut next) = (Vec::new(), Some(progress));
        while let Some(at) = next.filter(|&at| !self.fallbacks.contains_key(&(at, only_letters))) {
            unknown.push(at);
            next = self.bans.fallback(at);
        }
        let mut row = match next {
            Some(known) => self.fallbacks[&(known, only_letters)].clone(),
            None => self.clear_row(progress.role, only_letters),
        };
        for at in unknown.into_iter().rev() {
            self.budget.spend(32 * row.len())?;
            self.patch(&mut row, at, only_letters)?;
            if at != progress || self.bans.fallback(at).is_none() {
                self.fallbacks.insert((at, only_letters), row.clone());
            }
        }
        Ok(row)
    }

    /// The row that leads each character after one with the role `previous` to the state of its own role.
    fn clear_row(&mut self, previous: Role, only_letters: bool) -> Row {
        static READERS: LazyLock<[Automaton; 3]> =
            LazyLock::new(|| [role_reader(false, false), role_reader(true, false), role_reader(true, true)]);
        let reader = &READERS[usize::from(previous == Role::Letter) + usize::from(only_letters)];
        let shift = (self.rows.len() - ROLES.len()) as u32;
        let copied = |&Edge { label, target }: &Edge| match ROLES.get(target.index()) {
            Some(&role) => Edge { label: Label { ticks: begins_word(previous, role), ..label }, target },
            None => Edge { label, target: StateId(target.0 + shift) },
        };
        for inner in reader.states().skip(ROLES.len()) {
            self.add_state(reader.edges(inner).iter().map(copied).collect());
        }
        reader.edges(StateId::START).iter().map(copied).collect()
    }

    /// Turns the row of the fallback of `at` into its own.
    fn patch(&mut self, row: &mut Row, at: Progress, only_letters: bool) -> Result<(), Exceeded> {
        let bans = self.bans;
        let mut changes = Vec::new();
        for character in bans.exceptions(at).filter(|&next| !only_letters || at.role.then(next) == Role::Letter) {
            let next = bans.read(at, character)?;
            changes.push((character, next.map(|next| (self.state_of(next), begins_word(at.role, next.role)))));
        }
        let first_copy = self.rows.len();
        for (character, outcome) in changes {
            self.set(row, character.encode_utf8(&mut [0; 4]).as_bytes(), outcome, first_copy)?;
        }
        self.budget.check_states(self.rows.len())
    }

    /// Makes the character of `bytes` lead to a state, with or without a tick, or nowhere. States inside it that lie before
    /// `first_copy` belong to other rows too, so they are copied.
    fn set(
        &mut self,
        row: &mut Row,
        bytes: &[u8],
        outcome: Option<(StateId, bool)>,
        first_copy: usize,
    ) -> Result<(), Exceeded> {
        self.budget.spend(16)?;
        let (position, old_target) = remove_byte(row, bytes[0]);
        let outcome = match &bytes[1..] {
            [] => outcome,
            rest => {
                let inner = old_target.filter(|old| old.index() >= first_copy).unwrap_or_else(|| {
                    self.add_state(old_target.map(|old| self.rows[old.index()].clone()).unwrap_or_default())
                });
                let mut inner_row = std::mem::take(&mut self.rows[inner.index()]);
                self.budget.spend(32 * inner_row.len())?;
                self.set(&mut inner_row, rest, outcome, first_copy)?;
                self.rows[inner.index()] = inner_row;
                Some((inner, false))
            }
        };
        if let Some((target, ticks)) = outcome {
            row.insert(position, Edge { label: Label { ticks, ..Label::byte(bytes[0]) }, target });
        }
        Ok(())
    }
}

/// The last byte of such a character ticks, since the first may be that of a space too.
fn begins_word(previous: Role, role: Role) -> bool {
    previous == Role::Space && role != Role::Space
}

/// Reads one character from the start state to the state of its role in [`ROLES`].
fn role_reader(is_after_letter: bool, only_letters: bool) -> Automaton {
    let letters = if is_after_letter { LETTERS.union(&MARKS) } else { LETTERS.clone() };
    let others = letters.union(&SPACES).complement();
    let sets =
        if only_letters { [CharSet::empty(), letters, CharSet::empty()] } else { [SPACES.clone(), letters, others] };
    let (mut bytes, mut moves) = (Utf8Builder::default(), Vec::new());
    for (index, set) in sets.iter().enumerate() {
        let target = if index == 0 { StateId::START } else { bytes.automaton.state() };
        moves.extend(set.ranges().iter().map(|&(first, last)| Move { first, last, target }));
    }
    moves.sort_unstable_by_key(|step| step.first);
    bytes.read(StateId::START, &moves, false);
    bytes.automaton.finish()
}

/// Cuts `byte` out of the edge that reads it. Returns where an edge for it belongs, and where it led.
fn remove_byte(row: &mut Row, byte: u8) -> (usize, Option<StateId>) {
    let position = row.partition_point(|edge| matches!(edge.label.symbol, Symbol::Bytes { high, .. } if high < byte));
    let Some(&Edge { label: label @ Label { symbol: Symbol::Bytes { low, high }, .. }, target }) = row.get(position)
    else {
        return (position, None);
    };
    if low > byte {
        return (position, None);
    }
    let part = |low, high| Edge { label: Label { symbol: Symbol::Bytes { low, high }, ..label }, target };
    let (below, above) = ((low < byte).then(|| part(low, byte - 1)), (byte < high).then(|| part(byte + 1, high)));
    row.splice(position..=position, below.into_iter().chain(above));
    (position + usize::from(low < byte), Some(target))
}
