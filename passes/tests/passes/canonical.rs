//! Equivalent regular expressions minimize to the same automaton.

use maskwright_ir::{Accept, Automaton, AutomatonBuilder, Label, ModuleBuilder, Rule, StateId};

use crate::{cases, optimized};

/// Thompson's construction, for letters, `.` (`a` to `c`), groups, `|`, `*`, `+` and `?`.
struct Thompson<'a> {
    pattern: &'a [u8],
    builder: AutomatonBuilder,
}

impl Thompson<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.pattern.strip_prefix(&[byte]).map(|rest| self.pattern = rest).is_some()
    }

    fn alternatives(&mut self, from: StateId) -> StateId {
        let end = self.builder.state();
        loop {
            let mut state = from;
            while !matches!(self.pattern.first(), None | Some(b'|' | b')')) {
                state = self.repetition(state);
            }
            self.builder.edge(state, Label::EMPTY, end);
            if !self.eat(b'|') {
                self.eat(b')');
                return end;
            }
        }
    }

    fn repetition(&mut self, from: StateId) -> StateId {
        let begin = self.builder.then(from, Label::EMPTY);
        let inner_end = match *self.pattern.split_off_first().unwrap() {
            b'(' => self.alternatives(begin),
            b'.' => self.builder.then(begin, Label::range(b'a', b'c')),
            letter => self.builder.then(begin, Label::byte(letter)),
        };
        let end = self.builder.then(inner_end, Label::EMPTY);
        let star = self.eat(b'*');
        if star || self.eat(b'+') {
            self.builder.edge(inner_end, Label::EMPTY, begin);
        }
        if star || self.eat(b'?') {
            self.builder.edge(from, Label::EMPTY, end);
        }
        end
    }
}

fn minimal(pattern: &str) -> Automaton {
    let mut thompson = Thompson { pattern: pattern.as_bytes(), builder: AutomatonBuilder::default() };
    let end = thompson.alternatives(StateId::START);
    thompson.builder.set_accept(end, Accept::Yes);
    let mut module = ModuleBuilder::default();
    let start = module.add(Rule::own("regex", thompson.builder.finish()));
    optimized(module.finish(start)).module().rules[0].automaton().clone()
}

fn random_pattern(rng: &mut fastrand::Rng, depth: u32) -> String {
    match rng.u32(..if depth == 0 { 1 } else { 5 }) {
        0 => rng.choice(["a", "b", "c", "."]).unwrap().to_owned(),
        1 => format!("({}|{})", random_pattern(rng, depth - 1), random_pattern(rng, depth - 1)),
        2 => format!("({}){}", random_pattern(rng, depth - 1), rng.choice(["*", "+", "?"]).unwrap()),
        _ => format!("{}{}", random_pattern(rng, depth - 1), random_pattern(rng, depth - 1)),
    }
}

#[test]
fn known_languages_get_their_known_number_of_states() {
    for (pattern, states) in [("a|b|c", 2), ("(a|b)*abb", 4), ("(aaa)*|(aa)*", 6), (".*a....", 32), ("aa*|a+a", 2)] {
        assert_eq!(minimal(pattern).state_count(), states, "{pattern}");
    }
    assert_eq!(minimal("a|b|c"), minimal("."));
    assert_ne!(minimal("(ab)*a"), minimal("a(ab)*"));
}

#[test]
fn both_sides_of_a_law_of_regular_expressions_give_one_automaton() {
    const LAWS: [(&str, &str); 6] = [
        ("X|Y", "Y|X|Y"),
        ("X(Y|Z)", "XZ|XY"),
        ("(X|Y)*", "(X*Y*)*"),
        ("(X|Y)*Z", "X*(YX*)*Z"),
        ("(XY)*X", "X(YX)*"),
        ("X*", "(XX)*X?|X+"),
    ];
    for seed in 0..cases(200) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [x, y, z] = [(); 3].map(|()| format!("({})", random_pattern(&mut rng, 3)));
        let instance = |law: &str| law.replace('X', &x).replace('Y', &y).replace('Z', &z);
        for (left, right) in LAWS.map(|(left, right)| (instance(left), instance(right))) {
            assert_eq!(minimal(&left), minimal(&right), "{left} and {right}");
        }
    }
}
