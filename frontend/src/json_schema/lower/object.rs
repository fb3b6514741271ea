//! Objects: their undeclared keys, and their declared keys in a fixed order.
//!
//! A state between members is a position in the order, with the witnesses met so far. No effect is needed, unless
//! `minProperties` has to tell undeclared keys apart.

use maskwright_ir::{Bounds, Edge, Label, StateId};

use super::Lowerer;
use super::key_trie::KeyTrie;
use super::members::{Members, Met};
use super::productive::Quorum;
use super::writer::{Writer, edge};
use crate::json_schema::KeyOrder;
use crate::json_schema::algebra::Object;
use crate::json_text::Distinct;
use crate::text::Language;
use crate::{Diagnostic, json_text};

/// The members of an object, ready to be written.
pub struct Layout<'a> {
    pub members: Members<'a>,
    /// Its keys are those of `members`, and then the forbidden ones.
    pub trie: KeyTrie,
    /// The undeclared keys, where a repeated one must not count twice.
    distinct: Option<Distinct>,
    pub may_be_empty: bool,
}

/// The ways into an undeclared key.
#[derive(Default)]
pub struct OtherKeys {
    /// Edges that read a whole key, from its opening quote.
    pub entries: Vec<Edge>,
    /// The state after a key that left the trie.
    pub after_trie: Option<StateId>,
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
        let Some(layout) = self.layout(members, object, writer)? else { return Ok(()) };
        let has_choice = layout.members.keys.len() + usize::from(!layout.members.classes.is_empty()) > 1;
        if self.key_order == KeyOrder::Any && has_choice {
            self.keys_in_any_order(&layout, writer)
        } else {
            self.keys_in_order(&layout, writer)
        }
    }

    /// Settles how the members are counted. Only those that are not required tick.
    fn layout(
        &mut self,
        mut members: Members<'a>,
        object: &Object<'a>,
        writer: &mut Writer,
    ) -> Result<Option<Layout<'a>>, Diagnostic> {
        let budget = self.context.budget;
        let optional = members.keys.iter().filter(|key| !key.is_required).count() as u32;
        let (mut bounds, mut distinct) = (members.further, None);
        if bounds.min > 1 && !members.classes.is_empty() {
            if members.classes.len() > 1 {
                self.narrowed("to count distinct undeclared keys, only those of one pattern are allowed");
                members.classes.truncate(1);
            }
            let declared = object.properties.iter().map(|property| property.name);
            let any_other = || crate::json_schema::algebra::without(&Language::any(), declared, budget);
            let keys = members.classes[0].keys.clone().map_or_else(any_other, Ok)?;
            let keys = Distinct::new(&[json_text::shortest_string(&keys, budget)?], budget)?;
            if keys.count() < bounds.max.min(keys.count().saturating_add(optional)) {
                self.narrowed("this object has at most as many optional members as there are undeclared keys");
            }
            bounds.max = bounds.max.min(keys.count());
            distinct = Some(keys);
            writer.depends_on(Quorum::all([members.classes[0].value]));
        }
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

        let is_open = distinct.is_none() && members.classes.iter().any(|class| class.keys.is_none());
        let mut names: Vec<&str> = members.keys.iter().map(|key| key.name).collect();
        names.extend(members.forbidden.iter().filter(|_| is_open));
        budget.check_states(names.iter().map(|name| name.len()).sum())?;
        let mut trie = KeyTrie::new(names.into_iter());
        if is_open {
            trie.add_exits(&mut self.exits, &mut self.context.module);
        }
        budget.spend(8 * trie.node_count() * (members.all_met + 1))?;
        Ok(Some(Layout { members, trie, distinct, may_be_empty }))
    }

    /// Writes the undeclared members that come when `met` are met. Each leads to the state of `after` for what is met then.
    pub(super) fn other_keys(
        &mut self,
        layout: &Layout<'a>,
        met: Met,
        after: &[StateId],
        writer: &mut Writer,
    ) -> Result<OtherKeys, Diagnostic> {
        let mut others = OtherKeys::default();
        for class in &layout.members.classes {
            let value = writer.counting_call(class.value, after[met | class.meets]);
            match (&layout.distinct, &class.keys) {
                (Some(distinct), _) => {
                    let (from, mut followers) = (writer.state(), vec![writer.separator(b':', &[value])]);
                    followers.extend(writer.gap_before(&followers));
                    distinct.splice(&mut writer.automaton, from, &followers, &mut self.context.module);
                    others.entries.push(edge(Label::EMPTY, from));
                }
                (None, Some(keys)) => {
                    let key = self.context.module.add(json_text::shortest_string(keys, self.context.budget)?);
                    others.entries.push(edge(Label::call(key), writer.after_key(value)));
                }
                (None, None) => others.after_trie = Some(writer.after_key(value)),
            }
        }
        Ok(others)
    }

    /// Writes from the last position to the first, since the keys that may come at one are those of the next and one more.
    fn keys_in_order(&mut self, layout: &Layout<'a>, writer: &mut Writer) -> Result<(), Diagnostic> {
        let Members { keys, all_met, classes, .. } = &layout.members;
        let sets = all_met + 1;
        // `after[(position - 1) * sets + met]` follows the member before `position`. Undeclared members share the last.
        let last = keys.len().max(usize::from(!classes.is_empty()));
        let after = writer.states(last * sets);
        let after = |position: usize| &after[position.saturating_sub(1) * sets..];
        let mut entries = Vec::new();
        for met in 0..sets {
            let mut others = self.other_keys(layout, met, after(last), writer)?;
            let mut version = layout.trie.version(others.after_trie, writer);
            let mut may_close = met == *all_met;
            for position in (usize::from(met != 0)..=last).rev() {
                if let Some(key) = keys.get(position) {
                    let next = after(position + 1)[met | key.meets];
                    let mut value = writer.counting_call(key.value, next);
                    if key.is_required {
                        (value.label.ticks, may_close) = (false, false);
                        others.entries.clear();
                        version.clear();
                    }
                    layout.trie.allow(&mut version, position, writer.after_key(value), writer);
                    self.check_size(writer)?;
                }
                entries.clear();
                entries.extend(version.root().map(|root| edge(Label::byte(b'"'), root)));
                entries.extend_from_slice(&others.entries);
                if position == 0 {
                    entries.extend(layout.may_be_empty.then(|| writer.close(b'}')));
                    writer.open(b'{', &entries);
                } else {
                    let comma = (!entries.is_empty()).then(|| writer.separator(b',', &entries));
                    entries.clear();
                    entries.extend(comma.into_iter().chain(may_close.then(|| writer.close(b'}'))));
                    writer.next_token(after(position)[met], &entries);
                }
            }
        }
        Ok(())
    }
}
