//! Arrays whose items differ.
//!
//! Items are told apart by their one spelling, which for arrays and objects is [canonical](super::canonical),
//! with the effects of [`Distinct`]. That takes one set of values for all
//! items, so the items of a tuple are first kept apart in the algebra.

use maskwright_ir::{Bounds, Edge, Label, Rule, RuleId};

use super::productive::Quorum;
use super::writer::{Writer, edge};
use super::{Container, Lowerer, scalar, spaced};
use crate::json::NodeId;
use crate::json_schema::algebra::{Array, Strings, TermId, Types, Union};
use crate::json_text::Distinct;
use crate::json_text::number::{self, NumberSet, Spelling};
use crate::{Diagnostic, Kind, json_text};

/// The most ways in which the first items of a tuple are listed one by one.
const MAX_LISTED: usize = 24;

/// The items after the tuple.
struct Items {
    scalars: Distinct,
    /// The arrays and objects that can be compared.
    containers: Option<Distinct>,
    /// Where those are not all: the rule of any array or object. It is safe in a list that has no other.
    lone_container: Option<RuleId>,
}

impl<'a> Lowerer<'_, 'a, '_> {
    pub(super) fn unique_array(
        &mut self,
        mut array: Array,
        place: NodeId,
        writer: &mut Writer,
    ) -> Result<(), Diagnostic> {
        self.pin_contained_items(&mut array)?;
        if array.prefix.len() >= array.count.max as usize {
            array.prefix.truncate(array.count.max as usize);
            array.rest = array.prefix.pop().unwrap_or(TermId::NOTHING);
        }
        while array.prefix.last().is_some_and(|&item| item == array.rest) {
            array.prefix.pop();
        }
        let variants = self.list_first_items(&array)?;
        if variants.len() > 1 {
            self.either(variants.into_iter().map(|variant| Container::Array(variant.into())), writer);
            return Ok(());
        }
        self.keep_positions_apart(&mut array, place)?;
        if array.count.max as usize <= array.prefix.len() + 1 {
            return self.items(array, writer);
        }
        let items = self.items_to_compare(array.rest, place)?;
        let compared = items.containers.as_ref().map_or(0, Distinct::count);
        let room = items.scalars.count().saturating_add(compared).saturating_add(array.prefix.len() as u32);
        let adds_one = items.lone_container.is_some() && compared == 0;
        array.count.max = array.count.max.min(room.saturating_add(u32::from(adds_one)));
        if array.count.min > array.count.max {
            return Ok(());
        }
        if array.count.max as usize <= array.prefix.len() + 1 {
            return self.items(array, writer);
        }
        writer.depends_on(Quorum::all(items.lone_container.filter(|_| array.count.min > room)));
        self.distinct_items(&array, &items, writer)
    }

    /// One array for each choice of values for those items of the tuple that have only a few.
    fn list_first_items(&mut self, array: &Array) -> Result<Vec<Array>, Diagnostic> {
        let mut variants = vec![array.clone()];
        for (position, &item) in array.prefix.iter().enumerate() {
            let Some(values) = self.few_values(item, MAX_LISTED / variants.len())?.filter(|values| values.len() > 1)
            else {
                continue;
            };
            let choose = |variant: &Array, value| {
                let mut variant = variant.clone();
                variant.prefix[position] = value;
                variant
            };
            variants = variants.iter().flat_map(|variant| values.iter().map(|&value| choose(variant, value))).collect();
        }
        Ok(variants)
    }

    /// A term for each value of `term`, if they are scalars and `at_most` so many.
    fn few_values(&mut self, term: TermId, at_most: usize) -> Result<Option<Vec<TermId>>, Diagnostic> {
        let union = self.algebra.values(term)?;
        let Some(numbers) = union.numbers.as_ref().map_or(Some(Vec::new()), |numbers| numbers.values(at_most)) else {
            return Ok(None);
        };
        let words = [Types::NULL, Types::TRUE, Types::FALSE].into_iter().filter(|&word| union.words.meets(word));
        let is_listed = union.strings.is_listed() && !union.types().meets(Types::ARRAY | Types::OBJECT);
        if !is_listed || numbers.len() + union.strings.literals.len() + words.clone().count() > at_most {
            return Ok(None);
        }
        let nothing = || Union { notation: union.notation, ..Union::of(Types::NONE) };
        let strings = union.strings.literals.iter().map(|&text| Strings { literals: vec![text], ..Strings::default() });
        let numbers =
            numbers.into_iter().map(|number| Union { numbers: Some(NumberSet::points([number])), ..nothing() });
        let values = words.map(Union::of).chain(strings.map(|strings| Union { strings, ..nothing() })).chain(numbers);
        let place = self.algebra.place_of(term);
        Ok(Some(values.map(|value| self.algebra.known(value, Some(place))).collect()))
    }

    /// Takes from each position all that an earlier one may hold. That is exact where the earlier holds one value.
    fn keep_positions_apart(&mut self, array: &mut Array, place: NodeId) -> Result<(), Diagnostic> {
        for position in 0..array.prefix.len() {
            let mut earlier = array.prefix[position];
            let mut is_single = false;
            if let Some(values) = self.few_values(earlier, 1)? {
                (earlier, is_single) = (values.first().copied().unwrap_or(TermId::NOTHING), true);
            }
            let outside = self.algebra.not(earlier);
            for later in array.prefix[position + 1..].iter_mut().chain([&mut array.rest]) {
                self.context.budget.spend(100)?;
                if self.algebra.are_disjoint(earlier, *later)? {
                    continue;
                }
                *later = self.algebra.both(*later, outside);
                if !is_single {
                    let message =
                        "to keep a tuple's items apart, no item takes a value that an earlier place could hold";
                    self.algebra.warn(Kind::Narrowed, place, message);
                }
            }
        }
        Ok(())
    }

    fn items_to_compare(&mut self, items: TermId, place: NodeId) -> Result<Items, Diagnostic> {
        let union = self.algebra.values(items)?;
        let scalars = Distinct::new(&self.uniquely_spelled(&union, place)?, self.context.budget)?;
        scalars.narrowing().inspect(|message| self.algebra.warn(Kind::Narrowed, place, message));
        let containers = self.algebra.of_types(Types::ARRAY | Types::OBJECT);
        let containers = self.algebra.both(items, containers);
        let Some(any_container) = self.value(containers)? else {
            return Ok(Items { scalars, containers: None, lone_container: None });
        };
        let (containers, omissions) = match self.comparable(containers, place)? {
            Some(comparable) => (Some(comparable.values).filter(|values| values.count() > 0), comparable.omissions),
            None => (None, vec!["these arrays and objects are too large to compare, so at most one item is one"]),
        };
        if !omissions.is_empty() {
            self.algebra.warn(Kind::Narrowed, place, &omissions.join("; "));
        }
        Ok(Items { scalars, containers, lone_container: (!omissions.is_empty()).then_some(any_container) })
    }

    /// Writes an array in which only the items after the tuple have to be compared.
    fn distinct_items(&mut self, array: &Array, items: &Items, writer: &mut Writer) -> Result<(), Diagnostic> {
        // It is the commas that tick, one fewer than the items.
        writer.bounds = array.count.tick().unwrap_or(Bounds::ANY);
        let ticks = writer.bounds != Bounds::ANY;
        let close = writer.close(b']');
        // Scalars that one of `others` may follow or replace. Gives the ways into an item, and the ways on from one.
        let scalars_or = |others: &[Edge], writer: &mut Writer, module: &mut _| {
            let from = writer.state();
            let entries = [&[edge(Label::EMPTY, from)], others].concat();
            let mut followers = vec![writer.separator(b',', &entries), close];
            followers[0].label.ticks = ticks;
            followers.extend(writer.gap_before(&followers));
            items.scalars.splice(&mut writer.automaton, from, &followers, module);
            (entries, followers)
        };

        // The first array or object decides how the list goes on: with more that are compared, or with none.
        let (module, mut first_containers, mut entries) = (&mut self.context.module, Vec::new(), Vec::new());
        if let Some(containers) = &items.containers {
            let from = writer.state();
            let followers;
            first_containers.push(edge(Label::EMPTY, from));
            (entries, followers) = scalars_or(&first_containers, writer, module);
            spaced::splice(containers, from, &followers, writer, module);
        }
        if let Some(container) = items.lone_container {
            let after = writer.state();
            // The count of items is bounded for the compared ones, so it would not keep a few scalars from running out.
            if items.containers.is_none() || items.scalars.count() == u32::MAX {
                let (_, followers) = scalars_or(&[], writer, module);
                writer.add(after, &followers);
            } else {
                writer.next_token(after, &[close]);
            }
            first_containers.push(edge(Label::call(container), after));
        }
        if items.lone_container.is_some() || items.containers.is_none() {
            entries = scalars_or(&first_containers, writer, module).0;
        }
        self.check_size(writer)?;
        for &item in array.prefix.iter().rev() {
            let mut followers = vec![writer.separator(b',', &entries), close];
            followers[0].label.ticks = ticks;
            let after = writer.before_token(&followers);
            entries = self.value(item)?.map(|rule| edge(Label::call(rule), after)).into_iter().collect();
        }
        entries.extend((array.count.min == 0).then_some(close));
        writer.open(b'[', &entries);
        Ok(())
    }

    /// Rules without calls for the scalars of `union`, with one spelling for each.
    pub(super) fn uniquely_spelled(&mut self, union: &Union<'a>, place: NodeId) -> Result<Vec<Rule>, Diagnostic> {
        let budget = self.context.budget;
        let mut rules = vec![Rule::own("listed", scalar::literals(union, budget)?.finish())];
        rules.extend(self.content_leaves(union)?);
        for language in &union.strings.languages {
            rules.push(json_text::shortest_string(&self.capped_strings(language)?, budget)?);
        }
        if let Some(numbers) = &union.numbers {
            let (leaf, narrowed) = number::leaf(numbers, Spelling::Unique, budget)?;
            narrowed.inspect(|message| self.algebra.warn(Kind::Narrowed, place, message));
            rules.push(Rule::shared("number", leaf));
        }
        Ok(rules)
    }
}
