//! Sets and their rules, against arithmetic on thousandths.

use fastrand::Rng;
use maskwright_ir::{Module, Symbol};

use super::*;

fn decimal(text: &str) -> Decimal {
    Decimal::parse(text).unwrap()
}

fn of_thousandths(value: i128) -> Decimal {
    decimal(&format!("{value}e-3"))
}

/// A condition on thousandths.
#[derive(Debug)]
enum Condition {
    AtLeast(i128),
    Above(i128),
    Multiple(i128),
    Equal(i128),
    Not(Box<Self>),
    Both(Box<[Self; 2]>),
    Either(Box<[Self; 2]>),
}

impl Condition {
    fn random(rng: &mut Rng, depth: u32, moduli: &[i128], marks: &mut Vec<i128>) -> Self {
        let kind = rng.u8(if depth == 0 { 0..5 } else { 4..10 });
        let reach = 10i128.pow(rng.u32(0..8));
        let value = rng.i128(-reach..=reach) * 10i128.pow(rng.u32(0..5));
        let modulus = moduli[rng.usize(..moduli.len())];
        marks.extend([value, value / modulus * modulus, value / modulus * modulus + modulus]);
        let mut part = || Self::random(rng, depth - 1, moduli, marks);
        match kind {
            0 => Self::AtLeast(value),
            1 => Self::Above(value),
            2 => Self::Equal(value),
            3 => Self::Not(Box::new(Self::Above(value))),
            4 => Self::Multiple(modulus),
            5 => Self::Not(Box::new(part())),
            6 => Self::Either(Box::new([part(), part()])),
            _ => Self::Both(Box::new([part(), part()])),
        }
    }

    /// Whether it holds of `value / scale` thousandths.
    fn holds(&self, value: i128, scale: i128) -> bool {
        match self {
            Self::AtLeast(bound) => value >= bound * scale,
            Self::Above(bound) => value > bound * scale,
            Self::Multiple(step) => value % (step * scale) == 0,
            Self::Equal(point) => value == point * scale,
            Self::Not(inner) => !inner.holds(value, scale),
            Self::Both(parts) => parts.iter().all(|part| part.holds(value, scale)),
            Self::Either(parts) => parts.iter().any(|part| part.holds(value, scale)),
        }
    }

    fn set(&self, budget: &Budget) -> NumberSet {
        match self {
            Self::AtLeast(bound) => NumberSet::at_least(of_thousandths(*bound)),
            Self::Above(bound) => NumberSet::greater_than(of_thousandths(*bound)),
            Self::Multiple(step) => NumberSet::multiples_of(&of_thousandths(*step)),
            Self::Equal(point) => NumberSet::points([of_thousandths(*point)]),
            Self::Not(inner) => inner.set(budget).complement(budget).unwrap(),
            Self::Both(parts) => parts[0].set(budget).intersect(&parts[1].set(budget), budget).unwrap(),
            Self::Either(parts) => parts[0].set(budget).union(&parts[1].set(budget), budget).unwrap(),
        }
    }
}

/// A run of one of the rules that spell a set.
#[derive(Clone, Copy)]
struct Run<'a> {
    module: &'a Module,
    rule: RuleId,
    state: StateId,
    remainder: u128,
}

impl<'a> Run<'a> {
    fn starts(module: &'a Module) -> Vec<Self> {
        let edges = module.rule(module.start).automaton().edges(StateId::START);
        let callees: Vec<RuleId> = edges.iter().filter_map(|edge| edge.label.callee()).collect();
        let rules = if callees.is_empty() { vec![module.start] } else { callees };
        rules.into_iter().map(|rule| Self { module, rule, state: StateId::START, remainder: 0 }).collect()
    }

    fn apply(mut self, effect: &[Op], byte: u8) -> Option<Self> {
        for op in effect {
            match *op {
                Op::Digit { modulus } => {
                    self.remainder = (self.remainder * 10 + u128::from(byte - b'0')) % u128::from(modulus);
                }
                Op::Reaches { modulus, fewest, most } => {
                    let modulus = u128::from(modulus);
                    let mut spans = (fewest..=most).map(|digits| 10u128.pow(digits));
                    spans.find(|span| (modulus - self.remainder * span % modulus) % modulus < *span)?;
                }
                _ => panic!("a number has no {op:?}"),
            }
        }
        Some(self)
    }

    fn step(self, byte: u8) -> Option<Self> {
        let edges = self.module.rule(self.rule).automaton().edges(self.state);
        let mut reading = edges.iter().filter(|edge| match edge.label.symbol {
            Symbol::Bytes { low, high } => (low..=high).contains(&byte),
            _ => false,
        });
        let edge = reading.next()?;
        assert!(reading.next().is_none(), "the rule is not deterministic");
        Self { state: edge.target, ..self }.apply(edge.label.effect.map_or(&[], |id| self.module.effect(id)), byte)
    }

    fn accepts(self) -> bool {
        match self.module.rule(self.rule).automaton().accept(self.state) {
            Accept::If(test) => self.apply(self.module.effect(test), 0).is_some(),
            accept => accept == Accept::Yes,
        }
    }
}

fn compile(set: &NumberSet, spelling: Spelling) -> (Module, Option<String>) {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let lowered = lower(set, spelling, &mut context).unwrap();
    (context.module.finish(lowered.rule), lowered.narrowed)
}

fn matches(module: &Module, text: &str) -> bool {
    Run::starts(module).into_iter().any(|run| text.bytes().try_fold(run, Run::step).is_some_and(Run::accepts))
}

/// Walks at random, and checks that no step is a dead end and that each text on the way is a member.
fn walk(mut run: Run<'_>, rng: &mut Rng, is_member: impl Fn(&str) -> bool) {
    let mut text = String::new();
    while text.len() < 14 {
        assert!(!run.accepts() || is_member(&text), "{text} is accepted");
        let moves: Vec<_> = b"-.0123456789".iter().filter_map(|&byte| Some((byte, run.step(byte)?))).collect();
        let Some(&(byte, next)) = rng.choice(&moves) else { return assert!(run.accepts(), "{text} is a dead end") };
        text.push(byte.into());
        run = next;
    }
}

fn check_random_sets(moduli: &[i128], count: u64) {
    let mut exact = 0;
    for seed in 0..count {
        let (mut rng, mut marks) = (Rng::with_seed(seed), vec![0]);
        let condition = Condition::random(&mut rng, 1 + seed as u32 % 3, moduli, &mut marks);
        let set = condition.set(&Budget::default());
        let spelling = [Spelling::Usual, Spelling::Usual, Spelling::Unique, Spelling::Fraction][seed as usize % 4];
        let (module, narrowed) = compile(&set, spelling);
        exact += u64::from(narrowed.is_none());

        for value in marks.iter().flat_map(|mark| [-1000, -10, -1, 0, 1, 100, 1000].map(|offset| mark + offset)) {
            let (number, expected) = (of_thousandths(value), condition.holds(value, 1));
            assert_eq!(set.contains(&number), expected, "{number} in {condition:?}");
            let padded = format!("{number}{}", if number.is_integer() { ".0" } else { "0" });
            let text = if spelling == Spelling::Fraction { padded.clone() } else { number.to_string() };
            let matched = matches(&module, &text);
            assert!(matched == expected || expected && narrowed.is_some(), "{text} in {condition:?}, {spelling:?}");
            assert!(spelling != Spelling::Unique || !matches(&module, &padded) && !matches(&module, "-0"));
        }
        let is_member = |text: &str| {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            let value: i128 = [whole, fraction].concat().parse().unwrap();
            condition.holds(value * 1000, 10i128.pow(fraction.len() as u32))
        };
        for run in Run::starts(&module).into_iter().filter(|_| !set.is_empty()) {
            (0..40).for_each(|_| walk(run, &mut rng, is_member));
        }
    }
    assert!(exact > count / 2, "only {exact} of {count} sets are exact");
}

#[test]
fn small_moduli_agree_with_arithmetic() {
    check_random_sets(&[1000, 1000, 2000, 3000, 7000, 10, 250, 1500, 1, 100_000], 600);
}

#[test]
fn large_moduli_agree_with_arithmetic() {
    check_random_sets(&[1_000_003_000, 1_000_003, 99_991_000, 1_234_560, 1000], 200);
}

#[test]
fn decimals_read_exactly() {
    for (text, plain) in
        [("1e2", "100"), ("-0.0", "0"), ("12.50E-3", "0.0125"), ("0e999999999999", "0"), ("-1.0", "-1")]
    {
        assert_eq!(decimal(text).to_string(), plain);
    }
    assert!(decimal("0.1") < decimal("0.10000000000000000000001") && decimal("-2") < decimal("-1.5"));
    assert_eq!(
        [decimal("1e30").to_u64(), decimal("-1").to_u64(), decimal("1.5").to_u64()],
        [Some(u64::MAX), None, None]
    );
    for text in ["1e2000", "1e-2001", "1e99999999999999999999", "", "1.", "+1", "1e", "--1"] {
        assert!(Decimal::parse(text).is_err(), "{text}");
    }
}

fn between(least: &str, greatest: &str, step: &str) -> NumberSet {
    let parts = [NumberSet::at_least(decimal(least)), NumberSet::at_most(decimal(greatest))];
    parts
        .iter()
        .fold(NumberSet::multiples_of(&decimal(step)), |set, part| set.intersect(part, &Budget::default()).unwrap())
}

#[test]
fn finite_sets_list_their_members() {
    assert!(between("8", "13", "7").is_empty());
    assert_eq!(between("-0.5", "0.6", "0.5").values(3), Some(["-0.5", "0", "0.5"].map(decimal).to_vec()));
    assert_eq!(between("-0.5", "0.6", "0.5").values(2), None);
    assert_eq!(NumberSet::integers().values(1000), None);
}

#[test]
fn six_hundred_digits_are_exact() {
    let (module, narrowed) = compile(&between("-1e308", "1e308", "1e-300"), Spelling::Usual);
    assert_eq!(narrowed, None);
    for (number, expected) in [("1.5", true), ("-1e308", true), ("2e308", false), ("1e-300", true), ("1e-301", false)] {
        assert_eq!(matches(&module, &decimal(number).to_string()), expected, "{number}");
    }
}

#[test]
fn a_usual_range_is_a_small_shared_leaf() {
    let leaves = [(); 2].map(|()| leaf(&between("0", "100", "1"), Spelling::Unique, &Budget::default()).unwrap().0);
    assert_eq!(leaves[0].automaton().state_count(), 5);
    assert_eq!(leaves[0].automaton(), leaves[1].automaton());
    assert_eq!(compile(&NumberSet::integers(), Spelling::Usual).0.rules[0].automaton().state_count(), 4);
}

#[test]
fn a_leaf_for_unique_items_has_no_cycle() {
    let (leaf, narrowed) = leaf(&NumberSet::all(), Spelling::Unique, &Budget::default()).unwrap();
    let automaton = leaf.automaton();
    assert_eq!(narrowed, None);
    // Only a cycle gives a path with as many edges as there are states.
    let mut ends: std::collections::BTreeSet<_> = automaton.states().collect();
    for _ in automaton.states() {
        ends = ends.iter().flat_map(|&state| automaton.edges(state)).map(|edge| edge.target).collect();
    }
    assert!(ends.is_empty());
}

#[test]
fn any_number_takes_the_exponents_of_a_double() {
    let module = compile(&NumberSet::all(), Spelling::Usual).0;
    for text in ["-0", "1.7976931348623157e308", "5e-324", "12E+05", "0.5e0", "9e307", "1e99", "25e299", "1.8e307"] {
        assert!(matches(&module, text), "{text}");
    }
    for text in ["01", "1.", ".5", "1e", "1e+", "+1", "1e309", "2e308", "1.8e308", "1234567890e299", "1e1000", "-"] {
        assert!(!matches(&module, text), "{text}");
    }
}
