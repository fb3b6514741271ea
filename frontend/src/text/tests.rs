//! Languages against a matcher that follows the definition of each construct.

use std::collections::BTreeSet;

use fastrand::Rng;
use maskwright_ir::{Bounds, Budget, Module, ModuleBuilder, Rule, reference, verify};

use super::{CharSet, Language};
use crate::pattern::{Dialect, Flags, Node, NodeId, Tree};

/// Where a match of `node` that begins at one of `starts` can end.
fn ends(tree: &Tree, node: NodeId, text: &[char], starts: BTreeSet<usize>) -> BTreeSet<usize> {
    let after = |node, starts| ends(tree, node, text, starts);
    let only = |test: &dyn Fn(usize) -> bool| starts.iter().copied().filter(|&at| test(at)).collect::<BTreeSet<_>>();
    match *tree.node(node) {
        Node::Empty => starts,
        Node::Class(set) => {
            only(&|at| text.get(at).is_some_and(|&c| tree.set(set).contains(c))).iter().map(|at| at + 1).collect()
        }
        Node::Concat(ref parts) => parts.iter().fold(starts, |at, &part| after(part, at)),
        Node::Alternate(ref branches) => branches.iter().flat_map(|&branch| after(branch, starts.clone())).collect(),
        Node::Repeat { body, min, max, .. } => {
            let mut newest = (0..min).fold(starts, |at, _| if at.is_empty() { at } else { after(body, at) });
            let mut all = newest.clone();
            for _ in min..max.unwrap_or(u32::MAX) {
                newest = after(body, newest).into_iter().filter(|&at| all.insert(at)).collect();
                if newest.is_empty() {
                    break;
                }
            }
            all
        }
        Node::Start => only(&|at| at == 0),
        Node::End => only(&|at| at == text.len()),
        Node::Look { behind: false, negated, body } => only(&|at| after(body, [at].into()).is_empty() == negated),
        Node::Look { behind: true, negated, body } => {
            only(&|at| after(body, (0..=at).collect()).contains(&at) != negated)
        }
    }
}

/// Whether `pattern` accepts `text`, decided without an automaton.
pub(crate) fn by_definition(pattern: &str, dialect: Dialect, text: &str) -> bool {
    let (mut tree, text) = (Tree::default(), Vec::from_iter(text.chars()));
    let root = tree.parse(pattern, dialect, Flags::default(), &Budget::default()).unwrap();
    match dialect {
        Dialect::Search => !ends(&tree, root, &text, (0..=text.len()).collect()).is_empty(),
        _ => ends(&tree, root, &text, [0].into()).contains(&text.len()),
    }
}

pub(crate) fn module_of(rule: Rule) -> Module {
    let mut builder = ModuleBuilder::default();
    let start = builder.add(rule);
    let module = builder.finish(start);
    verify(&module).unwrap();
    module
}

fn random_pattern(rng: &mut Rng, depth: u32) -> String {
    const ATOMS: [&str; 14] = ["a", "a", "b", "b", "é", ".", "[^a]", r"\w", r"\n", "", "^", "$", r"\b", "(?m:$)"];
    if depth == 0 {
        return rng.choice(ATOMS).unwrap().to_owned();
    }
    let (left, right) = (random_pattern(rng, depth - 1), random_pattern(rng, depth - 1));
    match rng.u32(..9) {
        0..3 => left + &right,
        3 => format!("({left}|{right})"),
        4 | 5 => format!("({left}){}", rng.choice(["*", "+", "?", "{2}", "{1,3}", "{2,}", "{2,17}"]).unwrap()),
        8 => format!("({left}|{left}a|{right}{left}|{right}|(?!{left})(?!{right})b)"),
        6 => format!("(?{}{left}){right}", rng.choice(["=", "!"]).unwrap()),
        _ => format!("{left}(?<{}{right})", rng.choice(["=", "!"]).unwrap()),
    }
}

/// Every text of up to four of the characters that the random patterns tell apart.
fn short_texts() -> Vec<String> {
    let longer = |texts: &Vec<String>| {
        Some(texts.iter().flat_map(|t| "abé\n".chars().map(move |c| format!("{t}{c}"))).collect())
    };
    std::iter::successors(Some(vec![String::new()]), longer).take(5).flatten().collect()
}

fn whole(pattern: &str) -> Language {
    Language::pattern(pattern, Dialect::Whole, &Budget::default()).unwrap()
}

#[test]
fn random_patterns_mean_what_their_constructs_define() {
    let (mut rng, texts, mut accepted) = (Rng::with_seed(1), short_texts(), 0);
    for _ in 0..200 {
        let (pattern, dialect) = (random_pattern(&mut rng, 3), rng.choice([Dialect::Whole, Dialect::Search]).unwrap());
        let language = Language::pattern(&pattern, dialect, &Budget::default()).unwrap();
        for text in &texts {
            assert_eq!(
                language.contains(text),
                by_definition(&pattern, dialect, text),
                "{dialect:?} {pattern} {text:?}"
            );
            accepted += usize::from(language.contains(text));
        }
    }
    assert!(accepted > 10_000);
}

#[test]
fn a_search_with_gaps_at_its_ends_finds_the_same_texts() {
    let (mut rng, texts) = (Rng::with_seed(3), short_texts());
    for _ in 0..200 {
        let mut end = || rng.choice(["a", "[ab]", r"\w+", "b{1,2}", "a{2}", "(ab)+", "^", "$", "(?<=a)b"]).unwrap();
        let ends = [end(), end(), end()];
        let pattern = ends[..rng.usize(2..=3)].join(rng.choice([".{0,1}", ".{0,2}", "[ab]?", ".{1,2}"]).unwrap());
        let language = Language::pattern(&pattern, Dialect::Search, &Budget::default()).unwrap();
        for text in &texts {
            assert_eq!(language.contains(text), by_definition(&pattern, Dialect::Search, text), "{pattern} {text:?}");
        }
    }
}

#[test]
fn operations_agree_with_membership() {
    let (mut rng, texts, budget) = (Rng::with_seed(2), short_texts(), &Budget::default());
    let mut random = || {
        let any_length = [Bounds::ANY.max, Bounds::ANY.max, 2, 3];
        let length = Bounds { min: rng.u32(..3), max: rng.choice(any_length).unwrap() };
        Language::pattern(&random_pattern(&mut rng, 2), Dialect::Search, budget).unwrap().with_length(length)
    };
    for _ in 0..300 {
        let (a, b) = (random(), random());
        let results = [a.intersect(&b, budget), a.union(&b, budget), a.subtract(&b, budget), a.complement(budget)];
        let results = results.map(Result::unwrap);
        for text in &texts {
            let (in_a, in_b) = (a.contains(text), b.contains(text));
            assert_eq!(
                results.each_ref().map(|r| r.contains(text)),
                [in_a && in_b, in_a || in_b, in_a && !in_b, !in_a]
            );
        }
        for result in results {
            assert_eq!(result.is_empty(budget).unwrap(), result.unrolled(budget).unwrap() == Language::nothing());
        }
    }
}

#[test]
fn equivalent_patterns_give_one_automaton() {
    for (left, right) in [
        ("(a|b)*", "(a*b*)*"),
        ("a(ba)*", "(ab)*a"),
        ("[a-c]x|[d-f]x", "[a-f]x"),
        ("(?!ab)[ab]{2}", "aa|b[ab]"),
        (r"\bx+\b", "xx*"),
        (r"[\s\S]*", "(?s).*"),
        ("a^b", "[]"),
    ] {
        assert_eq!(whole(left), whole(right), "{left} and {right}");
    }
    assert_ne!(whole("a+"), whole("a*"));
    assert_eq!(Language::literals(["ab", "", "aé", "ab"], &Budget::default()).unwrap(), whole("(a[bé])?"));
    assert_eq!(Language::literals([], &Budget::default()).unwrap(), Language::nothing());
}

#[test]
fn a_large_count_becomes_a_length() {
    let search = |pattern| Language::pattern(pattern, Dialect::Search, &Budget::default()).unwrap();
    assert_eq!(search("^x[ab]{2,9999}$"), whole("x[ab]*").with_length(Bounds { min: 3, max: 10_000 }));
    assert_eq!(search("^(?=.{2,253}$)a+b+$"), whole("a+b+").with_length(Bounds { min: 2, max: 253 }));
    assert_eq!(search("^x....................$"), search("^x.{20}$"));
    assert_eq!(search("^(ab){20,}$").length(), Bounds { min: 40, max: Bounds::UNLIMITED });
    assert_eq!(search("^(?=.{2,19}$)(a+b){1,9}$"), whole("(a+b)+").with_length(Bounds { min: 2, max: 19 }));
    assert!(!search("^(?=.{2,20}$)(a+b){1,9}$").contains(&"ab".repeat(10)));
    for not_the_whole in ["^a{2,99}", "^a?b{2,99}$", "^a(?=.{2,99}$)", "(?=.{2,99}$)", "^(?!.{2,99}$)"] {
        assert_eq!(search(not_the_whole).length(), Bounds::ANY, "{not_the_whole}");
    }
    assert!(whole("(aa)+").with_length(Bounds { min: 3, max: 3 }).is_empty(&Budget::default()).unwrap());
}

#[test]
fn dropping_dominated_rounds_keeps_the_language() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..150 {
        let mut pattern = String::new();
        for _ in 0..rng.u32(1..=3) {
            let [before, after] =
                [(); 2].map(|()| rng.choice(["", "a", "[ab]", "b?", "(ab|b)", r"c?\b", "(?!aa)"]).unwrap());
            let min = rng.u32(..3);
            pattern = format!("({before}{pattern}{after}){{{min},{}}}", min + rng.u32(3..6));
        }
        let language = whole(&pattern);
        for _ in 0..60 {
            let text: String =
                (0..rng.u32(..24)).map(|_| rng.choice(['a', 'a', 'a', 'b', 'b', 'c']).unwrap()).collect();
            // A random text is seldom a member, but one of its beginnings is near the edge of the language.
            let longest = (0..=text.len()).rfind(|&end| language.contains(&text[..end])).unwrap_or(0);
            for text in [&text[..longest], &text[..text.len().min(longest + 1)]] {
                assert_eq!(language.contains(text), by_definition(&pattern, Dialect::Whole, text), "{pattern} {text}");
            }
        }
    }
}

#[test]
fn a_limit_on_words_is_deterministic_and_small() {
    let budget = &Budget::default();
    let rule = Language::pattern(r"^(\w{1,20} ?){1,500}$", Dialect::Search, budget).unwrap().utf8(budget).unwrap();
    assert_eq!(rule.automaton().state_count(), 1 + 21 * 500);
    assert!(budget.spent() < 20_000_000, "{}", budget.spent());
}

#[test]
fn banning_words_takes_work_in_proportion_to_the_list() {
    let mut rng = Rng::with_seed(5);
    let words: Vec<String> = (0..200).map(|_| (0..7).map(|_| rng.lowercase()).collect()).collect();
    for (before, between, after) in
        [("(?!.*(", "|", ")).*"), ("((?!", "|", ").)*"), (r"(?i)(?!.*\b(", "|", r")\b).*"), ("(?!.*", ")(?!.*", ").*")]
    {
        let [few, many] = [50, 200].map(|count| {
            let (pattern, budget) = ([before, &words[..count].join(between), after].concat(), Budget::default());
            let language = Language::pattern(&pattern, Dialect::Whole, &budget).unwrap();
            assert!(
                language.contains(&format!("a {} b", &words[9][1..]))
                    && !language.contains(&format!("a {} b", words[9]))
            );
            budget.spent()
        });
        assert!(many < 5 * few && many < 20_000_000, "{before}: {few}, {many}");
    }
}

#[test]
fn a_pattern_whose_subsets_explode_stays_usable() {
    let budget = &Budget::default();
    let language = whole("[ab]*a[ab]{40}").intersect(&whole("b.*"), budget).unwrap();
    let module = module_of(language.utf8(budget).unwrap());
    for (text, expected) in [(format!("ba{}", "b".repeat(40)), true), (format!("bb{}", "a".repeat(40)), false)] {
        assert_eq!(language.contains(&text), expected);
        assert_eq!(reference::Matcher::new(&module).matches(text.as_bytes()), expected);
    }
}

#[test]
fn utf8_takes_exactly_the_encodings_of_a_set() {
    const EDGES: [u32; 10] = [0, 0x80, 0x800, 0x1000, 0xD800, 0xE000, 0x1_0000, 0x4_0000, 0x10_0000, 0x11_0000];
    let mut rng = Rng::with_seed(3);
    let mut near_an_edge = || (rng.choice(EDGES).unwrap() + rng.u32(..200)).saturating_sub(100).min(0x10_FFFF);
    for _ in 0..100 {
        let set = CharSet::from_ranges((0..4).map(|_| (near_an_edge(), near_an_edge())).collect());
        let mut tree = Tree::default();
        let root = tree.class(set.clone());
        let rule = Language::of_tree(&tree, root, &Budget::default()).unwrap().utf8(&Budget::default()).unwrap();
        let module = module_of(rule);
        let mut matcher = reference::Matcher::new(&module);
        let ends = set.ranges().iter().flat_map(|&(first, last)| [first.saturating_sub(1), first, last, last + 1]);
        for character in ends.chain((0..50).map(|_| near_an_edge())).filter_map(char::from_u32) {
            assert_eq!(
                matcher.matches(character.to_string().as_bytes()),
                set.contains(character),
                "{set:?} {character:?}"
            );
        }
        for malformed in [&b"\xC0"[..], b"\xE0\x9F", b"\xED\xA0", b"\xF0\x8F", b"\xF4\x90", b"\xF5", b"\x80"] {
            assert!(!matcher.is_live(malformed));
        }
    }
}
