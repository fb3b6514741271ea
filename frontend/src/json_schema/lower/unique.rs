//! Arrays whose items differ.
//!
//! Scalars are told apart by their one spelling, with the effects of [`Distinct`]. That takes one set of values for all
//! items, so the items of a tuple are first kept apart in the algebra.

use maskwright_ir::{Bounds, Label, Rule, RuleId};

use super::productive::Quorum;
use super::writer::{Writer, edge};
use super::{Container, Lowerer, scalar};
use crate::json::NodeId;
use crate::json_schema::algebra::{Array, Strings, TermId, Types, Union};
use crate::json_text::Distinct;
use crate::json_text::number::{self, NumberSet, Spelling};
use crate::{Diagnostic, Kind, json_text};

/// The most ways in which the first items of a tuple are listed one by one.
const MAX_LISTED: usize = 24;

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
        let scalars = self.distinct_scalars(array.rest, place)?;
        let container = self.one_container(array.rest, place)?;
        let scalar_room = scalars.count().saturating_add(array.prefix.len() as u32);
        array.count.max = array.count.max.min(scalar_room.saturating_add(u32::from(container.is_some())));
        if array.count.min > array.count.max {
            return Ok(());
        }
        if array.count.max as usize <= array.prefix.len() + 1 {
            return self.items(array, writer);
        }
        writer.depends_on(Quorum::all(container.filter(|_| array.count.min > scalar_room)));
        self.distinct_items(&array, &scalars, container, writer)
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

    /// The rule for the arrays and objects among `items`.
    fn one_container(&mut self, items: TermId, place: NodeId) -> Result<Option<RuleId>, Diagnostic> {
        let containers = self.algebra.of_types(Types::ARRAY | Types::OBJECT);
        let containers = self.algebra.both(items, containers);
        let message = "arrays and objects cannot be compared, so at most one of the items is one";
        Ok(self.value(containers)?.inspect(|_| self.algebra.warn(Kind::Narrowed, place, message)))
    }

    /// Writes an array in which only the items after the tuple have to be compared.
    fn distinct_items(
        &mut self,
        array: &Array,
        scalars: &Distinct,
        container: Option<RuleId>,
        writer: &mut Writer,
    ) -> Result<(), Diagnostic> {
        // It is the commas that tick, one fewer than the items.
        writer.bounds = array.count.tick().unwrap_or(Bounds::ANY);
        // The items after the tuple, first with the container used and then without.
        let ticks = writer.bounds != Bounds::ANY;
        let close = writer.close(b']');
        let (mut entries, mut after_container) = (Vec::new(), None);
        for container in [None].into_iter().chain(container.map(Some)) {
            let from = writer.state();
            entries = vec![edge(Label::EMPTY, from)];
            entries.extend(container.zip(after_container).map(|(rule, after)| edge(Label::call(rule), after)));
            let mut followers = vec![writer.separator(b',', &entries), close];
            followers[0].label.ticks = ticks;
            after_container = Some(writer.before_token(&followers));
            followers.extend(writer.gap_before(&followers));
            scalars.splice(&mut writer.automaton, from, &followers, &mut self.context.module);
            self.check_size(writer)?;
        }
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

    fn distinct_scalars(&mut self, items: TermId, place: NodeId) -> Result<Distinct, Diagnostic> {
        let (union, budget) = (self.algebra.values(items)?, self.context.budget);
        let mut rules = vec![Rule::own("listed", scalar::literals(&union, budget)?.finish())];
        rules.extend(self.content_leaves(&union)?);
        for language in &union.strings.languages {
            rules.push(json_text::shortest_string(&self.capped(language)?, budget)?);
        }
        if let Some(numbers) = &union.numbers {
            let (leaf, narrowed) = number::leaf(numbers, Spelling::Unique, budget)?;
            narrowed.inspect(|message| self.algebra.warn(Kind::Narrowed, place, message));
            rules.push(Rule::shared("number", leaf));
        }
        let scalars = Distinct::new(&rules, budget)?;
        scalars.narrowing().inspect(|message| self.algebra.warn(Kind::Narrowed, place, message));
        Ok(scalars)
    }
}
