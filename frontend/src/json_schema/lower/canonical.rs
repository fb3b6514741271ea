//! Arrays and objects with one text for each value, so that `uniqueItems` can compare them as it does scalars.
//!
//! Only the rule of the list can record an item, so the whole item is one automaton without calls. Numbers and strings
//! have their shortest spelling and keys a fixed order. Control bytes, which no JSON string holds, stand for the tokens
//! beside which whitespace may come: `{"a": [1]}` is `OBJECT "a" END COLON ARRAY 1 END ] END }`. The
//! [writer](super::spaced) puts the real tokens and the whitespace back.
//!
//! What no automaton can put in one order is left out, with a note: deep recursion, and most runs of undeclared keys.

use std::rc::Rc;

use maskwright_ir::{Accept, AutomatonBuilder, Bounds, Edge, Exceeded, Interner, Label, Rule, StateId};

use super::Lowerer;
use super::members::Members;
use crate::json::NodeId;
use crate::json_schema::KeyOrder;
use crate::json_schema::algebra::{Array, Object, TermId, Types, Union, Uniqueness, without};
use crate::json_text::Distinct;
use crate::regex::Dialect;
use crate::text::Language;
use crate::{Diagnostic, Kind, json_text};

/// After each key and each inner value.
pub const END: u8 = 1;
pub const COMMA: u8 = 2;
pub const COLON: u8 = 3;
pub const ARRAY: u8 = 4;
pub const OBJECT: u8 = 5;

/// How many more levels an item may have where its schema is recursive or takes any value.
const ENDLESS_LEVELS: u32 = 2;
/// How many levels it may have in all, which bounds the recursion here.
const MOST_LEVELS: usize = 12;
/// The states of one item, and those of all the items of a schema, abandoned attempts included.
const MOST_STATES: usize = 16_000;
pub const STATES_IN_ALL: usize = 48_000;
/// The work that making one state deterministic may take.
const WORK_PER_STATE: u64 = 2_000;
/// Counts are states here. A string or a list may pass its minimum by this much.
const MOST_CHARACTERS: u32 = 256;
const MOST_ITEMS: u32 = 32;
/// More shapes than this are taken to overlap.
const MOST_COMPARED: usize = 32;

const NESTING: &str = "items that must differ nest only a few levels deep";
const LENGTH: &str = "inside items that must differ, strings and lists stop short of a large maximum";
const ORDER: &str = "objects that must differ have their keys in one order";
const UNDECLARED: &str =
    "objects that must differ have one undeclared key, or keys with rising first letters if none is declared";
const OVERLAP: &str = "objects that must differ have no undeclared keys where their alternatives overlap";
const INNER_SET: &str = "inside items that must differ, a list with `uniqueItems` has at most one item";
const NEGATION: &str = "items that must differ are left out where they have to break a rule about their parts";

/// The arrays and objects among some items.
pub struct Comparable {
    pub values: Distinct,
    /// Why some of them are missing.
    pub omissions: Vec<&'static str>,
}

/// Where in an item a value lies.
#[derive(Clone, Copy)]
struct Spot {
    endless_levels: u32,
    /// Whether several shapes may spell this same value. They must then agree on the order of its keys.
    is_contested: bool,
    /// Whether an object here may have a run of undeclared keys. Each one copies the automaton of its value.
    takes_runs: bool,
}

/// A member that may come next: one of these keys, with a value of its term.
struct Slot {
    choices: Vec<(Rule, TermId)>,
    is_required: bool,
}

struct Speller<'s, 'l, 'a, 'c> {
    lowerer: &'s mut Lowerer<'l, 'a, 'c>,
    place: NodeId,
    text: AutomatonBuilder,
    /// The unions whose values are open.
    path: Vec<Rc<Union<'a>>>,
    /// The order that contested objects agree on: that in which their keys were first met.
    common_order: Interner<&'a str>,
    omissions: Vec<&'static str>,
}

impl<'a> Lowerer<'_, 'a, '_> {
    /// The values of `items`, which are all arrays or objects. `None` if they need too many states.
    pub(super) fn comparable(&mut self, items: TermId, place: NodeId) -> Result<Option<Comparable>, Diagnostic> {
        let depth = self.current.map_or(0, |job| self.jobs[job].depth);
        let room = self.algebra.options.max_depth.map_or(ENDLESS_LEVELS, |cap| cap.saturating_sub(depth + 1));
        let generous = Spot { endless_levels: ENDLESS_LEVELS.min(room), is_contested: false, takes_runs: true };
        for spot in [generous, Spot { endless_levels: 0, takes_runs: false, ..generous }] {
            let (text, path, common_order, omissions) = Default::default();
            let mut speller = Speller { lowerer: self, place, text, path, common_order, omissions };
            let end = speller.text.state();
            speller.text.set_accept(end, Accept::Yes);
            let spelled = speller.value(items, StateId::START, end, spot);
            let Speller { text, omissions, .. } = speller;
            self.comparing_room = self.comparing_room.saturating_sub(text.state_count());
            match spelled {
                Err(error) if error.kind == Kind::Limit(Exceeded::States(MOST_STATES)) => continue,
                spelled => spelled?,
            }
            let (budget, allowance) = (self.context.budget, WORK_PER_STATE * text.state_count() as u64);
            let values = budget.attempt(allowance, || Distinct::new(&[Rule::own("item", text.finish())], budget))?;
            return Ok(values.map(|values| Comparable { values, omissions }));
        }
        Ok(None)
    }
}

impl<'a> Speller<'_, '_, 'a, '_> {
    fn omit(&mut self, why: &'static str) {
        self.omissions.extend((!self.omissions.contains(&why)).then_some(why));
    }

    /// Adds the texts of the values of `term`, as paths from `from` to `to`.
    fn value(&mut self, term: TermId, from: StateId, to: StateId, mut spot: Spot) -> Result<(), Diagnostic> {
        let union = self.lowerer.algebra.values(term)?;
        for rule in self.lowerer.uniquely_spelled(&union, self.place)? {
            self.copy(&rule, from, to)?;
        }
        if !union.types().meets(Types::ARRAY | Types::OBJECT) {
            return Ok(());
        }
        let is_endless = term == TermId::ANY || self.path.iter().any(|open| Rc::ptr_eq(open, &union));
        if is_endless && spot.endless_levels == 0 || self.path.len() == MOST_LEVELS {
            self.omit(NESTING);
            return Ok(());
        }
        spot.endless_levels -= u32::from(is_endless);
        spot.takes_runs &= !is_endless;
        spot.is_contested = spot.is_contested || self.shapes_overlap(&union)?;
        self.path.push(union.clone());
        union.arrays.iter().try_for_each(|array| self.array(array, from, to, spot))?;
        union.objects.iter().try_for_each(|object| self.object(object, from, to, spot))?;
        self.path.pop();
        Ok(())
    }

    /// Copies a rule without calls, with its counter unrolled.
    fn copy(&mut self, rule: &Rule, from: StateId, to: StateId) -> Result<(), Diagnostic> {
        let (automaton, mut bounds) = (rule.automaton(), rule.bounds.unwrap_or(Bounds::ANY));
        self.shorten(&mut bounds, MOST_CHARACTERS);
        let (mut known, mut copies) = (Interner::default(), vec![self.text.then(from, Label::EMPTY)]);
        known.intern((StateId::START, bounds));
        let mut index = 0;
        while let Some(&(state, left)) = known.values().get(index) {
            self.lowerer.context.budget.spend(32 + 16 * automaton.edges(state).len())?;
            if self.text.state_count() > MOST_STATES.min(self.lowerer.comparing_room) {
                return Err(Exceeded::States(MOST_STATES).into());
            }
            if automaton.accept(state) == Accept::Yes && left.min == 0 {
                self.text.edge(copies[index], Label::EMPTY, to);
            }
            for &Edge { label, target } in automaton.edges(state) {
                let Some(left) = (if label.ticks { left.tick() } else { Some(left) }) else { continue };
                let next = known.intern((target, left)) as usize;
                copies.resize_with(copies.len().max(next + 1), || self.text.state());
                self.text.edge(copies[index], Label { ticks: false, ..label }, copies[next]);
            }
            index += 1;
        }
        Ok(())
    }

    fn shorten(&mut self, bounds: &mut Bounds, most: u32) {
        if bounds.max != Bounds::UNLIMITED && bounds.max.saturating_sub(bounds.min) > most {
            bounds.max = bounds.min + most;
            self.omit(LENGTH);
        }
    }

    /// Whether one value may have two of the shapes of `union`, as far as can be proved.
    fn shapes_overlap(&mut self, union: &Union<'a>) -> Result<bool, Diagnostic> {
        if union.arrays.len() < 2 && union.objects.len() < 2 {
            return Ok(false);
        }
        let (algebra, nothing) = (&mut *self.lowerer.algebra, || Union::of(Types::NONE));
        let arrays = union.arrays.iter().map(|array| Union { arrays: vec![array.clone()], ..nothing() });
        let objects = union.objects.iter().map(|object| Union { objects: vec![object.clone()], ..nothing() });
        let shapes: Vec<TermId> = arrays.chain(objects).map(|shape| algebra.known(shape, None)).collect();
        for (index, &shape) in shapes.iter().enumerate() {
            for &earlier in &shapes[..index] {
                if shapes.len() > MOST_COMPARED || !algebra.are_disjoint(earlier, shape)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn array(&mut self, array: &Array, from: StateId, to: StateId, spot: Spot) -> Result<(), Diagnostic> {
        let mut array = self.lowerer.capped_array(array);
        self.lowerer.pin_contained_items(&mut array)?;
        match array.uniqueness {
            Uniqueness::Repeating(_) => {
                self.omit(NEGATION);
                return Ok(());
            }
            Uniqueness::Unique(_) if array.count.max > 1 => {
                array.count.max = 1;
                self.omit(INNER_SET);
            }
            _ => {}
        }
        self.shorten(&mut array.count, MOST_ITEMS.max(array.prefix.len() as u32));
        let (Bounds { min, max }, spot) = (array.count, Spot { takes_runs: false, ..spot });
        // Without a maximum, the last of these places repeats.
        let places = if max == Bounds::UNLIMITED { min.max(array.prefix.len() as u32 + 1) } else { max };
        let mut entry = self.text.then(from, Label::byte(ARRAY));
        if min == 0 {
            self.text.edge(entry, Label::byte(b']'), to);
        }
        entry = self.text.then(entry, Label::EMPTY);
        for count in 1..=places {
            let after = self.inner_value(array.item(count as usize - 1), entry, spot)?;
            if count >= min {
                self.text.edge(after, Label::byte(b']'), to);
            }
            if count < places {
                entry = self.text.then(after, Label::byte(COMMA));
            } else if max == Bounds::UNLIMITED {
                self.text.edge(after, Label::byte(COMMA), entry);
            }
        }
        Ok(())
    }

    /// Adds a value inside a container, from `from` on. Returns the state after its [`END`].
    fn inner_value(&mut self, term: TermId, from: StateId, spot: Spot) -> Result<StateId, Diagnostic> {
        let end = self.text.state();
        self.value(term, from, end, spot)?;
        Ok(self.text.then(end, Label::byte(END)))
    }

    fn object(&mut self, object: &Object<'a>, from: StateId, to: StateId, spot: Spot) -> Result<(), Diagnostic> {
        let Some(Members { mut keys, classes, all_met, further, .. }) = self.lowerer.members(object)? else {
            return Ok(());
        };
        if all_met != 0 || object.witnesses.iter().any(|witness| witness.value != TermId::ANY) {
            self.omit(NEGATION);
            return Ok(());
        }
        let ranks: Vec<u32> = keys.iter().map(|key| self.common_order.intern(key.name)).collect();
        if spot.is_contested && !ranks.is_sorted() || self.lowerer.key_order == KeyOrder::Any && keys.len() > 1 {
            self.omit(ORDER);
        }
        if spot.is_contested {
            keys.sort_by_cached_key(|key| self.common_order.intern(key.name));
        }
        let budget = self.lowerer.context.budget;
        let mut slots = Vec::new();
        for key in &keys {
            let name = json_text::shortest_string(&Language::literals([key.name], budget)?, budget)?;
            slots.push(Slot { choices: vec![(name, key.term)], is_required: key.is_required });
        }
        let inner = Spot { takes_runs: false, ..spot };
        if classes.is_empty() || spot.is_contested {
            classes.first().inspect(|_| self.omit(OVERLAP));
            return self.members(&slots, further, (from, to), inner);
        }

        // Undeclared keys need an order too. One alone has it, and so have keys whose first letters rise.
        self.omit(UNDECLARED);
        let others = without(&Language::any(), object.properties.iter().map(|property| property.name), budget)?;
        let undeclared = |names: &Language| -> Result<Slot, Diagnostic> {
            let mut choices = Vec::new();
            for class in &classes {
                let names = class.keys.as_ref().unwrap_or(&others).intersect(names, budget)?;
                choices.push((json_text::shortest_string(&names, budget)?, class.term));
            }
            Ok(Slot { choices, is_required: false })
        };
        if spot.takes_runs && keys.is_empty() {
            let initials = ('a'..='z').map(|letter| format!("^[{letter}{}]", letter.to_ascii_uppercase()));
            let slot = |initial: String| undeclared(&Language::pattern(&initial, Dialect::Search, budget)?);
            let run = ["^([^a-zA-Z]|$)".to_owned()].into_iter().chain(initials).map(slot);
            let run = run.collect::<Result<Vec<_>, _>>()?;
            self.members(&run, further, (from, to), Spot { endless_levels: 0, ..inner })?;
        }
        slots.push(undeclared(&Language::any())?);
        self.members(&slots, further, (from, to), inner)
    }

    /// Adds the objects whose members fill `slots` in order, with a number of optional ones that is within `further`.
    fn members(
        &mut self,
        slots: &[Slot],
        further: Bounds,
        (from, to): (StateId, StateId),
        spot: Spot,
    ) -> Result<(), Diagnostic> {
        let is_capped = (further.max as usize) < slots.iter().filter(|slot| !slot.is_required).count();
        let highest = if is_capped { further.max } else { further.min } as usize;
        // The state in which no member has come yet, and those after a member by the count of the optional ones.
        let mut opened = Some(self.text.then(from, Label::byte(OBJECT)));
        let mut after = vec![self.text.state()];
        for slot in slots {
            let counts = (after.len() + usize::from(!slot.is_required)).min(highest + 1);
            let next: Vec<StateId> = (0..counts).map(|_| self.text.state()).collect();
            for (count, &state) in after.iter().enumerate() {
                if !slot.is_required {
                    self.text.edge(state, Label::EMPTY, next[count]);
                    if is_capped && count == highest {
                        continue;
                    }
                }
                let entry = self.text.then(state, Label::byte(COMMA));
                opened.filter(|_| count == 0).inspect(|&opened| self.text.edge(opened, Label::EMPTY, entry));
                for (key, term) in &slot.choices {
                    let end = self.text.state();
                    self.copy(key, entry, end)?;
                    let start = self.text.literal(end, &[END, COLON]);
                    let end = self.inner_value(*term, start, spot)?;
                    self.text.edge(end, Label::EMPTY, next[(count + usize::from(!slot.is_required)).min(highest)]);
                }
            }
            (opened, after) = (opened.filter(|_| !slot.is_required), next);
        }
        for state in after.into_iter().skip(further.min as usize).chain(opened.filter(|_| further.min == 0)) {
            self.text.edge(state, Label::byte(b'}'), to);
        }
        Ok(())
    }
}
