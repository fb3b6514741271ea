//! Objects: how their members are counted, and their declared keys in a fixed order.
//!
//! A state between declared members is a position in the order, with the witnesses met so far, so they need no effect.
//! The [undeclared](super::undeclared) members come last.

use maskwright_ir::{Bounds, Label};

use super::Lowerer;
use super::key_trie::KeyTrie;
use super::members::Members;
use super::undeclared::{Entrances, Undeclared};
use super::writer::{Writer, edge};
use crate::Diagnostic;
use crate::json_schema::KeyOrder;
use crate::json_schema::algebra::Object;

/// The members of an object, ready to be written.
pub struct Layout<'a> {
    pub members: Members<'a>,
    /// Its keys are those of `members`, and then the forbidden ones.
    pub trie: KeyTrie,
    pub undeclared: Option<Undeclared>,
    pub may_be_empty: bool,
}

impl<'a> Lowerer<'_, 'a, '_> {
    pub(super) fn object(&mut self, object: &Object<'a>, writer: &mut Writer) -> Result<(), Diagnostic> {
        if object.count.min > 1
            && let Some(object) = self.declare_listed_names(object)?
        {
            return self.object(&object, writer);
        }
        if object.witnesses.is_empty() {
            return self.single_object(object, writer);
        }
        match &self.variants(object)?[..] {
            [only] => self.single_object(only, writer),
            variants => {
                self.either(variants.iter().map(|variant| super::Container::Object(variant.clone().into())), writer);
                Ok(())
            }
        }
    }

    fn single_object(&mut self, object: &Object<'a>, writer: &mut Writer) -> Result<(), Diagnostic> {
        let Some(members) = self.members(object)? else { return Ok(()) };
        let Some(layout) = self.layout(members, writer)? else { return Ok(()) };
        let has_choice = layout.members.keys.len() + usize::from(!layout.members.classes.is_empty()) > 1;
        if self.key_order == KeyOrder::Any && has_choice {
            self.keys_in_any_order(&layout, writer)
        } else {
            self.keys_in_order(&layout, writer)
        }
    }

    /// Settles how the members are counted. Only those that are not required tick.
    fn layout(&mut self, mut members: Members<'a>, writer: &mut Writer) -> Result<Option<Layout<'a>>, Diagnostic> {
        let budget = self.context.budget;
        let optional = members.keys.iter().filter(|key| !key.is_required).count() as u32;
        let (mut bounds, undeclared) = (members.further, self.undeclared(&members)?);
        match &undeclared {
            None => members.classes.clear(),
            // No test looks ahead to both kinds of key at once, so the undeclared ones must be able to make up the count.
            Some(undeclared) if undeclared.count() < bounds.min => {
                if undeclared.count() + optional >= bounds.min {
                    self.narrowed("there are too few undeclared keys to make up `minProperties`, so they are left out");
                }
                members.classes.clear();
            }
            Some(_) => {}
        }
        let undeclared = undeclared.filter(|_| !members.classes.is_empty());
        if bounds.min > bounds.max || members.classes.is_empty() && bounds.min > optional {
            return Ok(None);
        }
        let is_all_optional = optional as usize == members.keys.len();
        let may_be_empty = is_all_optional && bounds.min == 0 && members.all_met == 0;
        if is_all_optional && bounds.min == 1 {
            bounds.min = 0;
        }
        if members.classes.is_empty() && bounds.max >= optional {
            bounds.max = Bounds::UNLIMITED;
        }
        writer.bounds = bounds;

        let is_open = undeclared.as_ref().is_some_and(|undeclared| undeclared.leaves_trie);
        let mut names: Vec<&str> = members.keys.iter().map(|key| key.name).collect();
        names.extend(members.forbidden.iter().filter(|_| is_open));
        let bytes: usize = names.iter().map(|name| name.len()).sum();
        // A node of the trie takes as much memory as an edge, and in an open object it is written once more.
        budget.check_automaton(bytes, if is_open { 4 * bytes } else { 2 * bytes })?;
        let mut trie = KeyTrie::new(names.into_iter());
        if is_open {
            trie.add_exits(&mut self.exits, &mut self.context.module);
        }
        budget.spend(8 * trie.node_count() * (members.all_met + 1))?;
        Ok(Some(Layout { members, trie, undeclared, may_be_empty }))
    }

    /// Writes from the last position to the first, since the keys that may come at one are those of the next and one more.
    fn keys_in_order(&mut self, layout: &Layout<'a>, writer: &mut Writer) -> Result<(), Diagnostic> {
        let members @ Members { keys, all_met, .. } = &layout.members;
        let sets = all_met + 1;
        // `after[position * sets + met]` follows the member before `position`. It is written before it is needed.
        let last = keys.len();
        let mut after = vec![writer.end; (last + 1) * sets];
        let states = 2 * layout.trie.node_count() + 10 * last;
        writer.automaton.reserve(states, 2 * states);
        writer.is_compact = sets == 1 && (layout.undeclared.is_none() || writer.bounds == Bounds::ANY);
        let mut entries = Vec::new();
        let entrances = match &layout.undeclared {
            None => (0..sets).map(|_| Entrances::default()).collect(),
            Some(undeclared) if writer.is_compact => vec![self.call_closing_members((members, undeclared), writer)?],
            Some(undeclared) => self.closing_members((members, undeclared), writer)?,
        };
        for (met, mut others) in entrances.into_iter().enumerate().rev() {
            let mut version = layout.trie.version(writer.state_with(&others.after_trie), writer);
            let mut may_close = met == *all_met;
            for position in (usize::from(met != 0)..=last).rev() {
                if let Some(key) = keys.get(position) {
                    let next = after[(position + 1) * sets + (met | key.meets)];
                    let mut value = writer.counting_call(key.value, next);
                    if key.is_required {
                        (value.label.ticks, may_close) = (false, false);
                        others.edges.clear();
                        version.clear();
                    }
                    let edges = layout.trie.allow(&mut version, position, writer.after_key(value), writer);
                    self.context.budget.spend(24 * edges)?;
                    self.check_size(writer)?;
                }
                entries.clear();
                entries.extend(version.root().map(|root| edge(Label::byte(b'"'), root)));
                entries.extend_from_slice(&others.edges);
                if position == 0 {
                    entries.extend(layout.may_be_empty.then(|| writer.close(b'}')));
                    writer.open(b'{', &entries);
                } else {
                    let comma = (!entries.is_empty()).then(|| writer.separator(b',', &entries));
                    entries.clear();
                    entries.extend(comma.into_iter().chain(may_close.then(|| writer.close(b'}'))));
                    after[position * sets + met] = writer.before_token(&entries);
                }
            }
        }
        Ok(())
    }
}
