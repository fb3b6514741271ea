//! The items or members of a styled container that has some. The rule of its value reads the texts around them.

use std::rc::Rc;

use maskwright_ir::{Accept, Bounds, EffectId, Label, Op, RuleId, StateId};

use super::super::members::{Key, Members};
use super::super::productive::Quorum;
use super::super::writer::Writer;
use super::super::{Container, Lowerer};
use super::FormId;
use crate::Diagnostic;
use crate::json_schema::KeyOrder;
use crate::json_schema::algebra::{Array, Object, Types, Union, Uniqueness, without};
use crate::marked::{self, FreeText};
use crate::regex::Dialect;
use crate::style::{Body, Keys, List, Type};
use crate::text::Language;

/// Each listed item is a thread until the item's text tells them apart.
const MOST_LISTED_ITEMS: usize = 32;
const IDENTIFIER: &str = "^[A-Za-z_][A-Za-z0-9_]*$";
/// For keys that a pattern asks for: nothing that could end a key.
const BARE_KEY: &str = r#"^[^\x00-\x20"'<>\[\]{}()=:,\\]+$"#;
const QUOTED_KEY: &str = r"^[^\x00-\x1f]+$";

/// A state after a member, and the test on the call of its value that leads there.
type Exit = (Option<EffectId>, StateId);

pub(super) fn may_be_empty(shape: &Container<'_>) -> bool {
    match shape {
        Container::Array(array) => {
            let must_repeat = matches!(array.uniqueness, Uniqueness::Repeating(_));
            array.count.min == 0 && !must_repeat && array.contains.iter().all(|contains| contains.count.min == 0)
        }
        Container::Object(object) => {
            object.count.min == 0 && object.witnesses.is_empty() && !object.properties.iter().any(|it| it.is_required)
        }
        Container::Styled(shape, _) => may_be_empty(shape),
    }
}

impl<'a> Lowerer<'_, 'a, '_> {
    pub(in super::super) fn styled(
        &mut self,
        shape: &Container<'a>,
        form: FormId,
        writer: &mut Writer,
    ) -> Result<(), Diagnostic> {
        match (shape, &self.form(form).body) {
            (Container::Array(array), Body::Items(list)) => {
                self.styled_items(self.capped_array(array), list, form.0, writer)
            }
            (Container::Object(object), Body::Members(list, keys)) => {
                let listed = if object.count.min > 1 { self.declare_listed_names(object)? } else { None };
                match &self.variants(listed.as_ref().unwrap_or(object))?[..] {
                    [only] => self.styled_members(only, list, keys, writer),
                    variants => {
                        let styled =
                            |it: &Object<'a>| Container::Styled(Container::Object(Rc::new(it.clone())).into(), form);
                        self.either(variants.iter().map(styled), writer);
                        Ok(())
                    }
                }
            }
            _ => Ok(()),
        }
    }

    fn styled_items(
        &mut self,
        mut array: Array,
        list: &List,
        position: usize,
        writer: &mut Writer,
    ) -> Result<(), Diagnostic> {
        if array.uniqueness != Uniqueness::Free && array.count.max > 1 {
            if self.listed_items(&array, list, writer)? {
                return Ok(());
            }
            let is_json_too = |body: &Body| matches!(body, Body::Json(types) if types.contains(&Type::Array));
            if !self.forms(position).iter().any(|form| is_json_too(&form.body)) {
                self.narrowed("this style cannot tell items apart, so this array has at most one");
            }
            array.count.max = 1;
        }
        self.pin_contained_items(&mut array)?;
        let Bounds { min, max } = array.count;
        if min > max || matches!(array.uniqueness, Uniqueness::Repeating(_)) {
            return Ok(());
        }
        writer.bounds = Bounds { min: if min == 1 { 0 } else { min }, max };
        let (separator, mut before) = (self.fixed(&list.separator)?, StateId::START);
        for index in 0..=array.prefix.len() {
            let Some(item) = self.value(array.item(index))? else { break };
            let after = writer.state();
            writer.automaton.set_accept(after, Accept::Yes);
            writer.add(before, &[writer.counting_call(item, after)]);
            let next = if index < array.prefix.len() { writer.state() } else { before };
            writer.automaton.edge(after, separator.map_or(Label::EMPTY, Label::call), next);
            before = next;
            self.check_size(writer)?;
        }
        Ok(())
    }

    /// Writes an array of distinct items with a flag for each, if they are a few listed strings.
    fn listed_items(&mut self, array: &Array, list: &List, writer: &mut Writer) -> Result<bool, Diagnostic> {
        let items = self.algebra.values(array.rest)?;
        let is_plain =
            array.prefix.is_empty() && array.contains.is_empty() && matches!(array.uniqueness, Uniqueness::Unique(_));
        let is_listed = items.types() == Types::STRING && items.strings.languages.is_empty();
        let has_visible_separator = list.separator.is_empty() || !list.separator.trim_matches(marked::GAP).is_empty();
        if !is_plain || !is_listed || !has_visible_separator || items.strings.literals.len() > MOST_LISTED_ITEMS {
            return Ok(false);
        }
        let mut rules = Vec::new();
        for &literal in &items.strings.literals {
            let mut only = Union::of(Types::NONE);
            only.strings.literals.push(literal);
            let only = self.algebra.known(only, None);
            rules.extend(self.value(only)?);
        }
        if rules.len() < array.count.min as usize {
            return Ok(true);
        }
        writer.bounds = array.count;
        let before = writer.automaton.then(StateId::START, Label::EMPTY);
        for (flag, &rule) in (0..).zip(&rules) {
            let unseen = self.context.module.effect(vec![Op::AnyClear([flag].into_iter().collect()), Op::Set(flag)]);
            writer.automaton.edge(before, writer.counting_call(rule, writer.end).label.with(unseen), writer.end);
        }
        let any_unseen = self.context.module.effect(vec![Op::AnyClear((0..rules.len() as u32).collect())]);
        let separator = self.fixed(&list.separator)?.map_or(Label::EMPTY, |rule| Label::call(rule).with(any_unseen));
        writer.automaton.edge(writer.end, separator, before);
        writer.depends_on(Quorum { count: array.count.min as usize, of: rules });
        Ok(true)
    }

    fn styled_members(
        &mut self,
        object: &Object<'a>,
        list: &List,
        keys: &Keys,
        writer: &mut Writer,
    ) -> Result<(), Diagnostic> {
        let Some(mut members) = self.members(object)? else { return Ok(()) };
        if !self.settle(&mut members, keys) {
            return Ok(());
        }
        let optional = members.keys.iter().filter(|key| !key.is_required).count();
        let Bounds { min, max } = members.further;
        let is_met = min == 0 || min == 1 && optional == members.keys.len();
        let has_room = members.classes.is_empty() && max as usize >= optional;
        writer.bounds =
            Bounds { min: if is_met { 0 } else { min }, max: if has_room { Bounds::UNLIMITED } else { max } };

        let (separator, closing) = (self.fixed(&list.separator)?, self.fixed(&keys.closing)?);
        let separator = separator.map_or(Label::EMPTY, Label::call);
        let member = Member { keys, closing };
        let has_choice = members.keys.len() + usize::from(!members.classes.is_empty()) > 1;
        let can_be_guarded = writer.bounds == Bounds::ANY && members.keys.iter().all(|key| !key.name.is_empty());
        let (before_last, exits) = match self.key_order == KeyOrder::Any && has_choice && can_be_guarded {
            true => self.members_in_any_order(&members, &member, separator, writer)?,
            false => self.members_in_order(&members, &member, separator, writer)?,
        };
        for class in &members.classes {
            let names = self.undeclared_keys(object, class.keys.as_ref(), keys)?;
            let after_key = writer.automaton.then(before_last, Label::call(names));
            member.finish(after_key, writer.counting_call(class.value, after_key).label, &[], &exits, writer);
        }
        Ok(())
    }

    /// Gives up what would need undeclared keys to be remembered. It is false if no object is left.
    fn settle(&mut self, members: &mut Members<'a>, keys: &Keys) -> bool {
        if (keys.repeats || members.further.min > 1) && !members.classes.is_empty() {
            self.narrowed("this style can enforce only declared keys here, so the others are left out");
            members.classes.clear();
        }
        let mut met = members.keys.iter().filter(|key| key.is_required).fold(0, |met, key| met | key.meets);
        for key in &mut members.keys {
            if key.meets & !met != 0 && members.further.max > 0 {
                (key.is_required, met) = (true, met | key.meets);
                members.further.min = members.further.min.saturating_sub(1);
                members.further.max -= u32::from(members.further.max != Bounds::UNLIMITED);
                self.narrowed(
                    "some key must break a negated rule here, and in this style it is always the first that can",
                );
            }
        }
        if met != members.all_met {
            self.narrowed("an undeclared key must break a negated rule here, which this style cannot enforce");
        }
        met == members.all_met && members.further.min <= members.further.max
    }

    /// Returns the state before an undeclared member, and its exits.
    fn members_in_order(
        &mut self,
        members: &Members<'a>,
        member: &Member<'_>,
        separator: Label,
        writer: &mut Writer,
    ) -> Result<(StateId, Vec<Exit>), Diagnostic> {
        let last_required = members.keys.iter().rposition(|key| key.is_required);
        let mut before = StateId::START;
        for (index, key) in members.keys.iter().enumerate() {
            let (after, next) = (writer.state(), writer.state());
            member.declared(before, key, None, &[(None, after)], writer);
            writer.automaton.set_accept(after, if last_required <= Some(index) { Accept::Yes } else { Accept::No });
            writer.automaton.edge(after, separator, next);
            if !key.is_required {
                writer.automaton.edge(before, Label::EMPTY, next);
            }
            before = next;
            self.check_size(writer)?;
        }
        writer.automaton.edge(writer.end, separator, before);
        Ok((before, vec![(None, writer.end)]))
    }

    /// A flag for each key says that it was seen. Returns the state before any member, and its exits.
    fn members_in_any_order(
        &mut self,
        members: &Members<'a>,
        member: &Member<'_>,
        mut separator: Label,
        writer: &mut Writer,
    ) -> Result<(StateId, Vec<Exit>), Diagnostic> {
        let before = writer.automaton.then(StateId::START, Label::EMPTY);
        let flags = || (0..).zip(&members.keys);
        let required = || flags().filter(|(_, key)| key.is_required);
        let mut test = |op: Op| Some(self.context.module.effect(vec![op]));
        // No text of the style need mark the end, so each value is entered knowing whether the object may end after it.
        let mut exits = vec![(None, writer.end)];
        if required().next().is_some() {
            let unfinished = writer.state();
            writer.automaton.edge(unfinished, separator, before);
            exits[0].0 = test(Op::AllSet(required().map(|it| it.0).collect()));
            exits.push((test(Op::AnyClear(required().map(|it| it.0).collect())), unfinished));
        }
        if members.classes.is_empty() {
            separator.effect = test(Op::AnyClear(flags().map(|it| it.0).collect()));
        }
        writer.automaton.edge(writer.end, separator, before);
        for (flag, key) in flags() {
            let unseen = self.context.module.effect(vec![Op::AnyClear([flag].into_iter().collect()), Op::Set(flag)]);
            member.declared(before, key, Some(unseen), &exits, writer);
            self.check_size(writer)?;
        }
        writer.depends_on(Quorum::all(required().map(|(_, key)| key.value)));
        Ok((before, exits))
    }

    fn undeclared_keys(
        &mut self,
        object: &Object<'a>,
        class: Option<&Language>,
        keys: &Keys,
    ) -> Result<RuleId, Diagnostic> {
        let budget = self.context.budget;
        let has_pattern = !object.rules.iter().all(|rule| rule.keys.patterns().is_empty());
        let pattern = if keys.is_quoted {
            QUOTED_KEY
        } else if has_pattern {
            BARE_KEY
        } else {
            IDENTIFIER
        };
        let writable = Language::pattern(pattern, Dialect::Search, budget)?;
        let names = match class {
            Some(class) => class.intersect(&writable, budget)?,
            None => without(&writable, object.properties.iter().map(|property| property.name), budget)?,
        };
        let names = FreeText { escapes: keys.escapes.clone(), ..FreeText::new(names, [""]) };
        Ok(self.context.module.add(names.rule(budget)?))
    }
}

/// Writes members.
struct Member<'s> {
    keys: &'s Keys,
    closing: Option<RuleId>,
}

impl Member<'_> {
    /// `guard` goes on the first byte of the key.
    fn declared(&self, from: StateId, key: &Key<'_>, guard: Option<EffectId>, exits: &[Exit], writer: &mut Writer) {
        let name = marked::escape(key.name, &self.keys.escapes);
        let value = Label { ticks: !key.is_required && writer.bounds != Bounds::ANY, ..Label::call(key.value) };
        let after_key = name.as_bytes().split_first().map_or(from, |(&first, rest)| {
            let inside = writer.automaton.then(from, Label { effect: guard, ..Label::byte(first) });
            writer.automaton.literal(inside, rest)
        });
        self.finish(after_key, value, if self.keys.repeats { name.as_bytes() } else { &[] }, exits, writer);
    }

    fn finish(&self, after_key: StateId, value: Label, key_again: &[u8], exits: &[Exit], writer: &mut Writer) {
        for &(effect, to) in exits {
            let after_value = writer.automaton.then(after_key, Label { effect, ..value });
            let before_closing = writer.automaton.literal(after_value, key_again);
            writer.automaton.edge(before_closing, self.closing.map_or(Label::EMPTY, Label::call), to);
        }
    }
}
