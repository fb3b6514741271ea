//! Writes down how each state finishes its rule: its [notes](note), [plans](plan) and [ways](way).

use std::cmp::Reverse;

use super::layout::{ENDLESS, NO_TOKEN, note, plan, way};
use super::literal::{Literals, STATE_WORDS};
use maskwright_backend_cpu::budget::{Costs, Part, Way};
use maskwright_backend_cpu::tables::State;
use maskwright_backend_cpu::{Tables, Vocabulary};

pub(super) struct Planner<'a> {
    words: Vec<u32>,
    notes: u32,
    /// Where the plan for the first cost lies. The others follow in their order.
    plans: u32,
    tables: &'a Tables,
    costs: &'a Costs,
    vocabulary: &'a Vocabulary,
}

impl<'a> Planner<'a> {
    /// Appends all that to `words`, which hold `tables` and `literals`.
    pub fn append(
        mut words: Vec<u32>,
        tables: &'a Tables,
        costs: &'a Costs,
        vocabulary: &'a Vocabulary,
        literals: &Literals,
    ) -> Vec<u32> {
        let notes = words.len() as u32;
        words.resize(2 * notes as usize, 0);
        words.extend((0..=u8::MAX).map(|byte| token_of(byte, vocabulary).unwrap_or(NO_TOKEN)));
        let plans = words.len() as u32;
        words.extend(costs.words()[tables.words().len()..].iter().flat_map(|&cost| [cost, 0, 0]));

        let mut planner = Self { words, notes, plans, tables, costs, vocabulary };
        costs.plans(tables, vocabulary, |node, parts| planner.fill(node, parts));
        tables.bodies().flat_map(|body| body.states()).for_each(|state| planner.add_state(state));
        literals.texts.iter().for_each(|(end, tokens)| planner.add_literal(*end, tokens));
        literals.starts.iter().for_each(|&(callee, start)| planner.set_note(callee, note::LITERAL, start));
        planner.words
    }

    fn set_note(&mut self, state: u32, field: u32, word: u32) {
        self.words[(self.notes + state + field) as usize] = word;
    }

    fn set_plans(&mut self, state: u32, first: u32, count: u32) {
        self.set_note(state, note::PLANS, first);
        self.set_note(state, note::PLAN_COUNT, count);
    }

    /// The address of the plan for the cost at the position `node`.
    fn plan_at(&self, node: u32) -> u32 {
        self.plans + (node - self.tables.words().len() as u32) * plan::WORDS
    }

    /// The word for `part`, and its cost.
    fn encode(&self, part: Part) -> (u32, u32) {
        match part {
            Part::Token(token) => (plan::TOKEN | token, 1),
            Part::Node(node) => (self.plan_at(node), self.costs.words()[node as usize]),
        }
    }

    /// A new plan for `first` and then the plan `rest`.
    fn prepend(&mut self, (first, cost): (u32, u32), rest: u32) -> u32 {
        let rest_cost = if rest == 0 { 0 } else { self.words[(rest + plan::COST) as usize] };
        self.words.extend([cost.saturating_add(rest_cost), first, rest]);
        self.words.len() as u32 - plan::WORDS
    }

    fn fill(&mut self, node: u32, parts: &[Part]) {
        let Some((&first, later)) = parts.split_first() else { return };
        let rest = later.iter().rev().fold(0, |rest, &part| match part {
            Part::Node(node) if rest == 0 => self.plan_at(node),
            _ => self.prepend(self.encode(part), rest),
        });
        let address = self.plan_at(node);
        self.words[(address + plan::FIRST) as usize] = self.encode(first).0;
        self.words[(address + plan::REST) as usize] = rest;
    }

    fn add_state(&mut self, state: State<'_>) {
        let [column, rows] = [Costs::COLUMN, Costs::ROWS].map(|at| self.costs.words()[(state.address + at) as usize]);
        self.set_plans(state.address, self.plan_at(column), rows);
        let Some(guide) = self.costs.guide(state) else { return };

        let ways: Vec<Way<'_>> = Way::all(state).collect();
        // Each is a position, a register word and flags.
        let mut listed: Vec<(usize, u32, u32)> = Vec::new();
        for ((word, bit), position) in guide.goals(state, self.costs, self.tables).take_while(|_| ways.len() > 1) {
            match listed.last_mut() {
                Some(last) if (last.0, last.1) == (position, word) => last.2 |= bit,
                _ => listed.push((position, word, bit)),
            }
        }
        // Of ways that are equally short the first is taken, and a wide one leaves distinct items more to choose from.
        let mut by_width: Vec<usize> = (0..ways.len()).collect();
        by_width.sort_by_key(|&position| Reverse(ways[position].first_bytes().len()));
        listed.extend(by_width.into_iter().map(|position| (position, 0, 0)));

        let mut list = vec![listed.len() as u32];
        for (position, word, flags) in listed {
            let mut record = [0; way::WORDS as usize];
            record[way::POSITION as usize] = position as u32;
            record[way::REGISTER as usize] = word;
            record[way::FLAGS as usize] = flags;
            record[way::BYTES as usize] = guide.bytes_of(ways[position], self.costs);
            if let Some(call) = ways[position].call {
                let known = self.costs.entry(call).map(|node| self.plan_at(node));
                record[way::PLAN as usize] = known.unwrap_or_else(|| self.prepend((0, ENDLESS), 0));
            }
            list.extend(record);
        }
        self.set_note(state.address, note::WAYS, self.words.len() as u32);
        self.set_note(state.address, note::MODULUS, guide.modulus.unwrap_or(0));
        self.words.extend(list);
    }

    /// Goes back from the literal's last state. A text that stops inside a token goes on byte by byte.
    fn add_literal(&mut self, mut state: u32, tokens: &[u32]) {
        let mut plan = self.prepend((0, 0), 0);
        self.set_plans(state, plan, 1);
        for &token in tokens.iter().rev() {
            let after_token = plan;
            for (read, &byte) in self.vocabulary.spelling(token).iter().enumerate().rev() {
                let (first, rest) =
                    if read == 0 { (Some(token), after_token) } else { (token_of(byte, self.vocabulary), plan) };
                plan = self.prepend(first.map_or((0, ENDLESS), |token| self.encode(Part::Token(token))), rest);
                state -= STATE_WORDS;
                self.set_plans(state, plan, 1);
            }
        }
    }
}

fn token_of(byte: u8, vocabulary: &Vocabulary) -> Option<u32> {
    vocabulary.tokens_beginning(&[byte]).next().map(|(token, _)| token)
}
