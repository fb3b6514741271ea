//! The undeclared members of an object, whose keys must differ from each other and from the declared ones.
//!
//! Telling keys apart takes effects on every byte, and nearly every object is open. So an object pays only once it
//! has an undeclared member. Where any key may come, the first is read as if none could follow, by leaving the
//! trie of the declared keys, and is claimed afterwards. Only the later keys are [`Distinct`] items.
//!
//! ```text
//! {"id":1, "x" :2, "y":3}
//! ^^^^^^^^^^^^              the object's own rule, with no registers
//!             ^^^^^^^^^^    a rule of its own: it claims "x", and then tests "y" against "x" and "id"
//! ```

use std::sync::Arc;

use maskwright_ir::{Budget, Edge, Label, Op, StateId};

use super::Lowerer;
use super::members::{Members, Met};
use super::productive::{Built, Quorum};
use super::writer::{Writer, edge};
use crate::json_text::Distinct;
use crate::text::Language;
use crate::{Diagnostic, json_text};

/// Names a set of distinct keys in the compiler's cache: alone every string, or else with its languages.
#[derive(PartialEq, Eq, Hash)]
struct Keys;

/// The keys of all the classes of an object.
pub struct Undeclared {
    keys: Arc<Distinct>,
    /// The spellings of the declared keys, where `keys` is every string.
    declared: Vec<Vec<u8>>,
    /// The first key is read by leaving the trie.
    pub leaves_trie: bool,
}

/// The ways into an undeclared key.
#[derive(Default)]
pub struct Entrances {
    /// Edges that read a whole key, from its opening quote.
    pub edges: Vec<Edge>,
    /// Edges that follow a key which left the trie.
    pub after_trie: Vec<Edge>,
}

impl Undeclared {
    /// How many keys there are, or `u32::MAX` for any number.
    pub fn count(&self) -> u32 {
        self.keys.count()
    }

    /// Whether the first key is read, or counted, in another way than the later ones.
    pub fn sets_first_apart(&self) -> bool {
        self.leaves_trie || self.count() != u32::MAX
    }
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn undeclared(&mut self, members: &Members<'_>) -> Result<Option<Undeclared>, Diagnostic> {
        let budget = self.context.budget;
        let listed: Option<Vec<Language>> = members.classes.iter().map(|class| class.keys.clone()).collect();
        let Some(languages) = listed else {
            let any_key = |budget: &Budget| {
                Distinct::new(&[json_text::shortest_string(&Language::any(), budget)?], budget).map(Arc::new)
            };
            let keys = budget.cached(Keys, any_key, |_| 4 << 10)?;
            let names = members.keys.iter().map(|key| key.name).chain(members.forbidden.iter().copied());
            // A plan to finish cannot know what a key that left the trie will be, so it must never need a second key.
            return Ok(Some(Undeclared {
                keys,
                declared: names.map(quoted).collect(),
                leaves_trie: members.further.min <= 1 && !self.context.is_in_string,
            }));
        };
        if languages.is_empty() {
            return Ok(None);
        }
        let of_patterns = |budget: &Budget| {
            let spelled = languages.iter().map(|keys| json_text::shortest_string(keys, budget));
            Distinct::new(&spelled.collect::<Result<Vec<_>, _>>()?, budget).map(Arc::new)
        };
        let bytes = |keys: &Arc<Distinct>| keys.bytes() + languages.iter().map(Language::bytes).sum::<usize>();
        let keys = budget.cached((Keys, languages.clone()), of_patterns, bytes)?;
        keys.narrowing().inspect(|message| self.narrowed(message));
        Ok((keys.count() > 0).then(|| Undeclared { keys, declared: Vec::new(), leaves_trie: false }))
    }

    /// Writes an undeclared member that comes when `met` are met, and leads to the state of `after` for what is met
    /// then. Returns the ways into the first such member of the object, and those into a later one.
    pub(super) fn undeclared_member(
        &mut self,
        (members, undeclared): (&Members<'_>, &Undeclared),
        met: Met,
        after: &[StateId],
        writer: &mut Writer,
    ) -> Result<(Entrances, Vec<Edge>), Diagnostic> {
        // The claims count on every class, so the rule is built again if one turns out to have no value.
        writer.depends_on(Quorum::all([]));
        let mut after_keys = Vec::new();
        for class in &members.classes {
            let value = writer.counting_call(class.value, after[met | class.meets]);
            let mut followers = vec![writer.separator(b':', &[value])];
            followers.extend(writer.gap_before(&followers));
            after_keys.push(followers);
        }
        let module = &mut self.context.module;
        let later =
            undeclared.keys.write_except(&undeclared.declared, &mut writer.automaton, |at| &after_keys[at], module);
        let mut first = Entrances::default();
        if undeclared.leaves_trie {
            let effect = Some(module.effect(vec![Op::ClaimQuoted]));
            first.after_trie.extend(after_keys[0].iter().map(|next| edge(Label { effect, ..next.label }, next.target)));
        } else {
            first.edges.clone_from(&later);
        }
        self.check_size(writer)?;
        Ok((first, later))
    }

    /// The comma before a `later` member, unless there is only one key.
    ///
    /// Where the keys can run out, each such comma claims the empty text, which has room for all of them but the first.
    pub(super) fn comma_before_later(
        &mut self,
        undeclared: &Undeclared,
        later: &[Edge],
        writer: &mut Writer,
    ) -> Option<Edge> {
        let effect = match undeclared.count() {
            ..=1 => return None,
            u32::MAX => None,
            count => Some(self.context.module.effect(vec![Op::BeginItem, Op::Claim(count - 1)])),
        };
        let comma = writer.separator(b',', later);
        Some(edge(Label { effect, ..comma.label }, comma.target))
    }

    /// Writes the undeclared members that end an object, with its brace. Returns the ways in for each set of witnesses.
    pub(super) fn closing_members(
        &mut self,
        (members, undeclared): (&Members<'_>, &Undeclared),
        writer: &mut Writer,
    ) -> Result<Vec<Entrances>, Diagnostic> {
        let after = writer.states(members.all_met + 1);
        let mut entrances = Vec::new();
        for (met, &after_member) in after.iter().enumerate() {
            let (first, later) = self.undeclared_member((members, undeclared), met, &after, writer)?;
            let comma = self.comma_before_later(undeclared, &later, writer);
            let followers: Vec<Edge> =
                comma.into_iter().chain((met == members.all_met).then(|| writer.close(b'}'))).collect();
            writer.next_token(after_member, &followers);
            entrances.push(first);
        }
        Ok(entrances)
    }

    /// [`closing_members`](Self::closing_members) as a rule of their own, for an object with no count and no witness.
    /// The object then needs no registers, which keeps its masks and its token costs as cheap as a closed one's.
    pub(super) fn call_closing_members(
        &mut self,
        object: (&Members<'_>, &Undeclared),
        writer: &mut Writer,
    ) -> Result<Entrances, Diagnostic> {
        let mut own = Writer::new(self.spacing);
        let Entrances { edges, after_trie } = self.closing_members(object, &mut own)?.remove(0);
        let leaves_trie = object.1.leaves_trie;
        own.add(StateId::START, if leaves_trie { &after_trie } else { &edges });
        // The automaton of any key is minimal, but not that of some patterns together.
        own.is_compact = leaves_trie;
        let (id, (rule, quorums)) = (self.context.module.declare(), own.finish("undeclared"));
        self.keep(Built { id, rule, job: self.current, quorums })?;

        let (mut entrances, call) = (Entrances::default(), edge(Label::call(id), writer.end));
        if leaves_trie { &mut entrances.after_trie } else { &mut entrances.edges }.push(call);
        Ok(entrances)
    }
}

fn quoted(name: &str) -> Vec<u8> {
    let mut spelling = Vec::with_capacity(name.len() + 2);
    spelling.push(b'"');
    json_text::spell(name, &mut spelling);
    spelling.push(b'"');
    spelling
}
