//! Copies the matcher's costs into a program, as [notes](note), [nodes](node), [plans](plan) and [ways](way).

use maskwright_backend_cpu::limit::{Costs, Finish, Need, Openness, Piece, PlanId, Way};
use maskwright_backend_cpu::tables::State;
use maskwright_backend_cpu::{Tables, Vocabulary};

use super::layout::{ENDLESS, NO_TOKEN, node, note, openness, plan, way};
use super::literal::{Literals, STATE_WORDS};

pub(super) struct Planner<'a> {
    pub words: Vec<u32>,
    notes: u32,
    /// Where the empty plan lies. Those of the costs follow in their order, and an endless one comes before it.
    pub plans: u32,
    costs: &'a Costs,
    vocabulary: &'a Vocabulary,
}

impl<'a> Planner<'a> {
    /// Appends all that to `words`, which hold `tables` and `literals`.
    pub fn new(
        mut words: Vec<u32>,
        tables: &Tables,
        costs: &'a Costs,
        vocabulary: &'a Vocabulary,
        literals: &Literals,
    ) -> Self {
        let notes = words.len() as u32;
        words.resize(2 * notes as usize, 0);
        words.extend((0..=u8::MAX).map(|byte| token_of(byte, vocabulary).unwrap_or(NO_TOKEN)));
        words.extend([ENDLESS, 0, 0]);
        let mut planner = Self { plans: words.len() as u32, words, notes, costs, vocabulary };
        for link in costs.links() {
            let first = match link.first {
                Piece::Token(token) => plan::TOKEN | token,
                Piece::Plan(plan) => planner.address_of(plan),
            };
            let rest = if link.rest == PlanId::EMPTY { 0 } else { planner.address_of(link.rest) };
            planner.words.extend([link.length, first, rest]);
        }
        for body in tables.bodies() {
            let part = tables.limited_part(body.number());
            for state in body.states() {
                planner.add_state(state, part.filter(|part| part.start != state.address).map_or(0, |it| it.max_tokens));
            }
        }
        literals.texts.iter().for_each(|(end, tokens)| planner.add_literal(*end, tokens));
        literals.starts.iter().for_each(|&(callee, start)| planner.set_note(callee, note::LITERAL, start));
        planner
    }

    fn set_note(&mut self, state: u32, field: u32, word: u32) {
        self.words[(self.notes + state + field) as usize] = word;
    }

    fn address_of(&self, plan: PlanId) -> u32 {
        self.plans + plan.0 * plan::WORDS
    }

    fn plan_of(&self, finish: Finish) -> u32 {
        if finish.need.floor == ENDLESS { self.plans - plan::WORDS } else { self.address_of(finish.plan) }
    }

    /// A new plan for `token` and then the plan `rest`. Without a token, it is endless.
    pub fn prepend(&mut self, token: Option<u32>, rest: u32) -> u32 {
        let rest_cost = if rest == 0 { 0 } else { self.words[(rest + plan::COST) as usize] };
        let cost = token.map_or(ENDLESS, |_| rest_cost.saturating_add(1));
        self.words.extend([cost, plan::TOKEN | token.unwrap_or(0), rest]);
        self.words.len() as u32 - plan::WORDS
    }

    fn add_node(&mut self, plan: u32, need: Need, distance: u32, part: u32) -> u32 {
        let mut record = [0; node::WORDS as usize];
        record[node::PLAN as usize] = plan;
        record[node::FLOOR as usize] = if plan == 0 { distance } else { need.floor };
        record[node::CHOICES as usize] = need.choices;
        record[node::TEXTS as usize] = need.texts;
        record[node::RANK as usize] = need.rank;
        record[node::DISTANCE as usize] = distance;
        record[node::PART as usize] = part;
        self.words.extend(record);
        self.words.len() as u32 - node::WORDS
    }

    /// Says that the next `count` nodes are those of `state`.
    fn begin_nodes(&mut self, state: u32, count: u32) {
        self.set_note(state, note::NODES, self.words.len() as u32);
        self.set_note(state, note::NODE_COUNT, count);
    }

    fn add_state(&mut self, state: State<'_>, part: u32) {
        let costs = self.costs;
        self.begin_nodes(state.address, costs.rows(state));
        let openness = match costs.openness(state) {
            Openness::Closed => openness::CLOSED,
            Openness::Number => openness::NUMBER,
            Openness::Word | Openness::Prose => openness::TEXT,
        };
        for owed in 0..costs.rows(state) {
            let finish = costs.finish(state, owed);
            let plan = if costs.is_listed(state, owed) { self.plan_of(finish) } else { 0 };
            let address = self.add_node(plan, finish.need, costs.distance(state, owed), part);
            self.words[(address + node::OPENNESS) as usize] = openness;
        }
        if state.body().register_words() == 0 {
            return;
        }
        let mut list = vec![costs.signposts(state).len() as u32, costs.modulus(state)];
        for post in costs.signposts(state) {
            let mut record = [0; way::WORDS as usize];
            record[way::POSITION as usize] = post.position;
            record[way::REGISTER as usize] = post.register;
            record[way::FLAGS as usize] = post.flags;
            record[way::BYTES as usize] = post.bytes;
            record[way::SCATTER as usize] = post.scatter;
            if let Some(call) = Way::all(state).nth(post.position as usize).and_then(|way| way.call) {
                let callee = costs.of_call(call);
                record[way::CALLEE as usize] = self.add_node(self.plan_of(callee), callee.need, post.bytes, 0);
            }
            list.extend(record);
        }
        self.set_note(state.address, note::WAYS, self.words.len() as u32);
        self.words.extend(list);
    }

    /// Goes back from the literal's last state. A text that stops inside a token goes on byte by byte.
    fn add_literal(&mut self, mut state: u32, tokens: &[u32]) {
        let (mut plan, mut rank) = (self.plans, 0);
        let mut add = |this: &mut Self, plan: u32| {
            this.begin_nodes(state, 1);
            this.add_node(
                plan,
                Need { floor: this.words[(plan + plan::COST) as usize], rank, ..Need::default() },
                rank,
                0,
            );
            (state, rank) = (state - STATE_WORDS, rank + 1);
        };
        add(self, plan);
        for &token in tokens.iter().rev() {
            let after_token = plan;
            for (read, &byte) in self.vocabulary.spelling(token).iter().enumerate().rev() {
                let (first, rest) =
                    if read == 0 { (Some(token), after_token) } else { (token_of(byte, self.vocabulary), plan) };
                plan = self.prepend(first, rest);
                add(self, plan);
            }
        }
    }
}

fn token_of(byte: u8, vocabulary: &Vocabulary) -> Option<u32> {
    vocabulary.tokens_beginning(&[byte]).next().map(|(token, _)| token)
}
