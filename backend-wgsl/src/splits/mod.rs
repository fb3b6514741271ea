//! What states do with the vocabulary, worked out on the host once and kept on the device.
//!
//! A [split](crate::layout::split) reads tokens for as long as each byte leaves a rule one move that cannot fail. Inside a
//! string it accepts `abc`, refuses a line feed, and leaves `",` in doubt, for the device to test. It holds for any stack
//! and any registers, so all grammars share that of a leaf. A state has up to one [part](crate::layout::part) for its own
//! edges, and one for each call. The device searches for the tokens that begin with any other byte.
//!
//! The CPU's splits do not serve here. They are made as a text comes to each count, which the host of a batch never
//! learns, and they follow forks, for which a row may lack the room.

mod needs;
mod rule;
mod store;
mod walk;

use std::sync::Arc;

use foldhash::HashSet;
use maskwright_backend_cpu::Tables;
use maskwright_backend_cpu::layout::{call, edge, state};
use maskwright_backend_cpu::limit::Need;
use maskwright_backend_cpu::tables::{Body, State};
use maskwright_ir::{Bounds, ByteSet};

use self::needs::Needs;
use self::rule::{Rule, never_fails, position, returning_bytes};
use self::store::{Found, Store};
use crate::layout::{counts, part};
use crate::room::{Lease, Room, Upload};
use crate::twin::Program;
use crate::twin::layout::note;
use crate::vocabulary::Sorted;

/// One program may have the tokens read this many times over for new splits. States that come later go without.
const MOST_READINGS: usize = 8;
/// What one reading takes, in bytes a token, and the least work that any program gets.
const WORK_PER_TOKEN: usize = 2;
const LEAST_WORK: usize = 100_000;

#[derive(Debug)]
pub(crate) struct Splits {
    pub sorted: Sorted,
    store: Store,
}

/// A program whose states name their splits.
pub(crate) struct Linked {
    pub program: Vec<u32>,
    /// What is new in the vocabulary's buffer.
    pub uploads: Vec<Upload>,
    /// All that the program uses there.
    pub leases: Vec<Lease>,
}

/// A body of the tables that are being linked.
struct KnownBody<'a> {
    states: Vec<State<'a>>,
    rule: Arc<Rule>,
    number: u64,
}

type Part = [u32; part::WORDS as usize];

struct Linker<'a> {
    splits: &'a mut Splits,
    drop_programs: &'a mut dyn FnMut(),
    bodies: &'a [KnownBody<'a>],
    needs: Needs<'a>,
    allowance: usize,
    linked: Linked,
}

impl Splits {
    pub fn new(sorted: Sorted, room: Room) -> Self {
        Self { sorted, store: Store::new(room) }
    }

    /// Gives the states of `program` what splits there is time and room for. `drop_programs` may free some room.
    pub fn link(&mut self, tables: &Tables, program: &Program, drop_programs: &mut dyn FnMut()) -> Linked {
        self.store.tidy();
        let bodies = self.bodies_of(tables);
        let mut linker = Linker {
            allowance: (MOST_READINGS * WORK_PER_TOKEN * self.sorted.entries.len()).max(LEAST_WORK),
            splits: self,
            drop_programs,
            bodies: &bodies,
            needs: Needs::new(&program.costs),
            linked: Linked { program: program.words().to_vec(), uploads: Vec::new(), leases: Vec::new() },
        };
        let mut states = Vec::new();
        for body in &bodies {
            states.extend(body.states.iter().copied().zip(linker.needs.of_covering(&body.states)));
        }
        // A text lingers in loops and in keys, and passes each call at least once.
        let loops = |state: State<'_>| state.edges().any(|edge| edge.target_address() == state.address);
        states.sort_by_cached_key(|&(state, covering)| (covering.is_none() && !loops(state), state.call_count() == 0));

        let (mut words, mut notes) = (Vec::new(), Vec::new());
        for (state, covering) in states {
            let mut parts = match covering {
                Some(need) => Vec::from_iter(linker.covering_part(state, need)),
                None => linker.parts_of(state),
            };
            let Some(last) = parts.last_mut() else { continue };
            last[part::IS_LAST as usize] = 1;
            notes.push((program.notes() + state.address + note::SPLITS, words.len() as u32));
            words.extend(parts.as_flattened());
        }
        if let Some(start) = (!words.is_empty()).then(|| linker.upload(words)).flatten() {
            notes.iter().for_each(|&(note, offset)| linker.linked.program[note as usize] = *start + offset);
            linker.linked.leases.push(start);
        }
        linker.linked.leases.sort_unstable();
        linker.linked.leases.dedup();
        linker.linked
    }

    fn bodies_of<'a>(&mut self, tables: &'a Tables) -> Vec<KnownBody<'a>> {
        let calls = tables.bodies().flat_map(Body::states).flat_map(State::calls);
        let entries = calls.map(|call| (call.callee(), call.bounds())).chain([(tables.start(), tables.start_bounds())]);
        let counted: HashSet<usize> =
            entries.filter(|entry| entry.1 != Bounds::ANY).map(|entry| entry.0.body().number()).collect();
        let known = |body: Body<'a>| {
            let states: Vec<State<'a>> = body.states().collect();
            let rule = Arc::new(Rule::of(body, &states, counted.contains(&body.number())));
            KnownBody { number: self.store.number(&rule), states, rule }
        };
        tables.bodies().map(known).collect()
    }
}

impl Linker<'_> {
    fn parts_of(&mut self, state: State<'_>) -> Vec<Part> {
        let mut parts = Vec::from_iter(self.part(state, ByteSet::ALL));
        // The bytes that some move takes, and those that more than one does.
        let mut taken = state.edges().fold(returning_bytes(state), |all, edge| all | edge.bytes());
        let mut contested = ByteSet::EMPTY;
        for call in state.calls() {
            contested |= taken & call.first();
            taken |= call.first();
        }
        let first_call = state.address + state::WORDS + state.edge_count() * edge::WORDS;
        for (number, call) in (0..).zip(state.calls()).filter(|(_, call)| never_fails(call.edge())) {
            let Some(mut part) = self.part(call.callee(), call.first() - contested) else { continue };
            part[part::CALL as usize] = first_call + number * call::WORDS;
            parts.push(part);
        }
        parts
    }

    /// The split of the leaf that `state` covers, whose own rule needs at most `need` meanwhile.
    fn covering_part(&mut self, state: State<'_>, need: Need) -> Option<Part> {
        let mut part = self.part(state.covered_call()?.callee(), ByteSet::ALL)?;
        for (word, more) in part[part::NEED as usize..].iter_mut().zip(words_of(need)) {
            *word = word.saturating_add(more);
        }
        part[part::COUNTS as usize] = counts::NONE;
        Some(part)
    }

    fn part(&mut self, state: State<'_>, first: ByteSet) -> Option<Part> {
        let body = &self.bodies[state.body().number()];
        let (lease, summary) = self.find(body, position(&body.states, state.address), first)?;
        let need = self.needs.highest(summary.ends.iter().map(|&end| body.states[end as usize]));
        let mut part = Part::default();
        (part[part::SPLIT as usize], part[part::COUNTS as usize]) = (*lease, summary.counts);
        part[part::NEED as usize..][..4].copy_from_slice(&words_of(need));
        self.linked.leases.push(lease);
        Some(part)
    }

    fn find(&mut self, body: &KnownBody<'_>, position: u32, first: ByteSet) -> Found {
        let first = Some(first & body.rule.states[position as usize].plain_bytes()).filter(|it| !it.is_empty())?;
        let key = (body.number, position, first);
        if let Some(found) = self.splits.store.found.get(&key) {
            return found.clone();
        } else if self.allowance == 0 {
            return None;
        }
        let found = match walk::split(&self.splits.sorted, &body.rule, (position, first), &mut self.allowance) {
            Some((words, summary)) => Some((self.upload(words)?, summary)),
            None => None,
        };
        self.splits.store.found.insert(key, found.clone());
        found
    }

    /// Once the room is full, no more splits are made for this program.
    fn upload(&mut self, words: Vec<u32>) -> Option<Lease> {
        let lease = self.splits.store.take(words.len(), self.drop_programs);
        match &lease {
            Some(start) => self.linked.uploads.push((**start, words)),
            None => self.allowance = 0,
        }
        lease
    }
}

fn words_of(Need { floor, choices, texts, rank }: Need) -> [u32; 4] {
    [floor, choices, texts, rank]
}
