//! Any text is refused, or compiles to a grammar that keeps the contract.

use fastrand::Rng;
use maskwright::{Constraint, ConstraintKind, Grammar};

use crate::{Outcome, generate, walk};

/// Reads the input as a file in every frontend's language. Each gives a refusal that can be shown, or a grammar that
/// can be saved and loaded, and whose masks are exact, never empty, and close the text under a limit.
pub fn frontends(input: &[u8]) -> Outcome {
    let Ok(text) = maskwright::decode_text(input) else { return Outcome::Refused };
    let (text, mut outcome, mut rng) = (text.as_str(), Outcome::Refused, Rng::with_seed(input.len() as u64));
    let constraints = [Constraint::json_schema, Constraint::lark, Constraint::gbnf, Constraint::regex];
    for constraint in constraints.map(|make| make(text)).into_iter().chain([Constraint::choice(text.lines())]) {
        match generate::compiler().compile(&constraint) {
            Err(error) => assert!(format!("{error:#}").contains(error.message())),
            Ok(grammar) => {
                grammar
                    .warnings()
                    .iter()
                    .for_each(|warning| assert!(format!("{warning:#}").contains(warning.message())));
                let loaded = Grammar::from_bytes(&grammar.to_bytes()).expect("a saved grammar loads");
                // Any text is a choice, and most are regexes: those get the shorter walk.
                let is_structured = !matches!(constraint.kind(), ConstraintKind::Choice | ConstraintKind::Regex);
                walk::checked_walk(&loaded, if is_structured { 16 } else { 4 }, &mut rng);
                if is_structured && !loaded.is_unsatisfiable() {
                    walk::closed_in_time(&loaded, &mut rng);
                    outcome = Outcome::Checked;
                }
            }
        }
    }
    outcome
}
