//! `unevaluatedProperties` and `unevaluatedItems`.
//!
//! What counts as evaluated depends on which branches hold. So each keyword becomes a disjunction: these branches hold,
//! and whatever they leave satisfies the keyword's schema. A further branch that holds only evaluates more, so no case
//! has to say which branches fail.

use super::{Keyword, Keywords, Reader};
use crate::json::{NodeId, Value};
use crate::json_schema::Draft;
use crate::json_schema::algebra::{Array, KeyRule, Keys, Note, Object, Property, Term, TermId, Types, Union};
use crate::json_schema::resolve::{Scope, tuple};
use crate::text::Language;
use crate::{Diagnostic, Kind};

const MAX_CASES: usize = 64;
const MAX_DEPTH: usize = 48;

/// What is evaluated when some conditions hold.
#[derive(Clone, Default)]
struct Case<'a> {
    conditions: Vec<TermId>,
    everything: bool,
    names: Vec<&'a str>,
    patterns: Vec<Language>,
    first_items: usize,
    /// Items that satisfy one of these.
    contained: Vec<TermId>,
}

impl Case<'_> {
    fn size(&self) -> usize {
        usize::from(self.everything) + self.names.len() + self.patterns.len() + self.first_items + self.contained.len()
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            conditions: [&self.conditions[..], &other.conditions].concat(),
            everything: self.everything || other.everything,
            names: [&self.names[..], &other.names].concat(),
            patterns: [&self.patterns[..], &other.patterns].concat(),
            first_items: self.first_items.max(other.first_items),
            contained: [&self.contained[..], &other.contained].concat(),
        }
    }
}

/// The search for the cases of one keyword.
struct Search<'s, 'r, 'a> {
    reader: &'s mut Reader<'r, 'a>,
    keyword: Keyword,
    /// The schemas on the way here.
    path: Vec<NodeId>,
    is_complete: bool,
}

impl<'a> Reader<'_, 'a> {
    /// What the two keywords say, where the schema has them.
    pub(super) fn unevaluated(&mut self, keywords: &Keywords<'a>) -> Result<Vec<TermId>, Diagnostic> {
        let mut terms = Vec::new();
        for (keyword, types) in
            [(Keyword::UnevaluatedProperties, Types::OBJECT), (Keyword::UnevaluatedItems, Types::ARRAY)]
        {
            let Some(schema) = keywords.get(keyword) else { continue };
            let value = self.schema(schema, keywords.scope)?;
            let mut search = Search { reader: self, keyword, path: Vec::new(), is_complete: true };
            let cases = if value == TermId::ANY { vec![Case::default()] } else { search.cases(keywords)? };
            let is_complete = search.is_complete;

            // Values of other types pass at once, and need not be split by the conditions.
            let mut branches = vec![self.algebra.of_types(Types::ALL - types)];
            for mut case in cases {
                let mut operands = vec![self.leftovers(&mut case, types, value, schema)];
                operands.append(&mut case.conditions);
                branches.push(self.algebra.all(operands));
            }
            let lower = self.algebra.any(branches);
            let message = "too many combinations of branches decide what is evaluated here, so some are left out";
            let between =
                Term::Between { lower, upper: TermId::ANY, note: Note { place: schema.id(), types, message } };
            terms.push(if is_complete { lower } else { self.algebra.push(between, Some(schema.id())) });
        }
        Ok(terms)
    }

    /// The objects or arrays in which all that `case` does not evaluate satisfies `value`.
    fn leftovers(&mut self, case: &mut Case<'a>, types: Types, value: TermId, place: Value<'a>) -> TermId {
        let value = if case.everything { TermId::ANY } else { value };
        let mut union = Union::of(Types::NONE);
        if types == Types::OBJECT {
            case.names.sort_unstable();
            case.names.dedup();
            let properties = case.names.iter().map(|name| Property::new(name, TermId::ANY)).collect();
            let rules = vec![KeyRule { keys: Keys::matching_none(case.patterns.clone()), value }];
            union.objects.push(Object { properties, rules, mentions_extra_keys: true, ..Object::default() }.into());
        } else {
            let rest = self.algebra.any([&case.contained[..], &[value]].concat());
            union.arrays.push(Array { prefix: vec![TermId::ANY; case.first_items], rest, ..Array::default() }.into());
        }
        self.algebra.known(union, Some(place.id()))
    }
}

impl<'a> Search<'_, '_, 'a> {
    /// The cases of a schema that holds. In each value that satisfies it, one case covers all that it evaluates.
    fn cases(&mut self, keywords: &Keywords<'a>) -> Result<Vec<Case<'a>>, Diagnostic> {
        let mut cases = vec![self.own_case(keywords)?];
        if cases[0].everything {
            return Ok(cases);
        }
        let scope = keywords.scope;
        self.path.push(keywords.schema.id());
        // What a retired keyword looks at is not evaluated for a validator that ignores it.
        for (keyword, value) in keywords.iter().filter(|&(keyword, _)| keywords.is_standard(keyword)) {
            match keyword {
                Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => {
                    let target = self.reader.memory.resolver.target(keyword, value, scope)?;
                    let choices = self.cases_when(TermId::ANY, target, scope)?;
                    self.combine(&mut cases, choices)?;
                }
                Keyword::AllOf => value.items().try_for_each(|branch| {
                    let choices = self.cases_when(TermId::ANY, branch, scope)?;
                    self.combine(&mut cases, choices)
                })?,
                Keyword::AnyOf => value.items().try_for_each(|branch| {
                    let choices = self.cases_if_it_holds(branch, scope)?;
                    self.combine_optional(&mut cases, choices)
                })?,
                Keyword::OneOf => {
                    let mut choices = Vec::new();
                    for branch in value.items() {
                        choices.extend(self.cases_if_it_holds(branch, scope)?);
                    }
                    self.combine_optional(&mut cases, choices)?;
                }
                Keyword::If => {
                    let choices = self.cases_of_condition(value, keywords)?;
                    self.combine_optional(&mut cases, choices)?;
                }
                Keyword::DependentSchemas => {
                    for (name, dependent) in value.members().filter(|(_, dependent)| dependent.is_object()) {
                        let present = self.reader.having(name, dependent);
                        let choices = self.cases_when(present, dependent, scope)?;
                        self.combine_optional(&mut cases, choices)?;
                    }
                }
                _ => {}
            }
        }
        self.path.pop();
        Ok(cases)
    }

    fn own_case(&mut self, keywords: &Keywords<'a>) -> Result<Case<'a>, Diagnostic> {
        let mut case =
            Case { everything: !self.path.is_empty() && keywords.has_any(&[self.keyword]), ..Case::default() };
        let members = |keyword| keywords.get(keyword).into_iter().flat_map(Value::members);
        if self.keyword == Keyword::UnevaluatedProperties {
            case.everything |= keywords.has_any(&[Keyword::AdditionalProperties]);
            case.names.extend(members(Keyword::Properties).map(|(name, _)| name));
            for (pattern, schema) in members(Keyword::PatternProperties) {
                case.patterns.push(self.reader.pattern(pattern, schema)?);
            }
        } else {
            let (prefix, rest) = tuple(|keyword| keywords.get(keyword));
            case.everything |= keywords.has_any(&[rest]);
            case.first_items = prefix.map_or(0, Value::count);
            if keywords.has_any(&[Keyword::Contains]) && keywords.draft != Some(Draft::Draft2019) {
                case.contained.push(self.reader.subschema(keywords, Keyword::Contains)?);
            }
        }
        Ok(case)
    }

    fn cases_of_condition(
        &mut self,
        condition: Value<'a>,
        keywords: &Keywords<'a>,
    ) -> Result<Vec<Case<'a>>, Diagnostic> {
        let scope = keywords.scope;
        let mut cases = self.cases_if_it_holds(condition, scope)?;
        if let Some(then) = keywords.get(Keyword::Then) {
            let choices = self.cases_when(TermId::ANY, then, scope)?;
            self.combine(&mut cases, choices)?;
        }
        if let Some(otherwise) = keywords.get(Keyword::Else) {
            let failure = self.reader.schema(condition, scope).map(|condition| self.reader.algebra.not(condition))?;
            cases.extend(self.cases_when(failure, otherwise, scope)?);
        }
        Ok(cases)
    }

    fn cases_if_it_holds(&mut self, schema: Value<'a>, scope: Scope) -> Result<Vec<Case<'a>>, Diagnostic> {
        let condition = self.reader.schema(schema, scope)?;
        self.cases_when(condition, schema, scope)
    }

    /// The cases of `schema`, which holds whenever `condition` does.
    fn cases_when(&mut self, condition: TermId, schema: Value<'a>, scope: Scope) -> Result<Vec<Case<'a>>, Diagnostic> {
        self.reader.budget.spend(200 + 8 * schema.count())?;
        let documents = self.reader.documents;
        if self.path.len() == MAX_DEPTH {
            let message = format!("the schemas that decide what is evaluated nest more than {MAX_DEPTH} deep");
            let help = "name the keys in `properties` and use `additionalProperties`, or `items` for an array";
            return Err(documents.place(Diagnostic::new(Kind::Unsupported, message).with_help(help), self.path[0]));
        }
        let scope = self.reader.memory.resolver.enter(scope, documents.resource_of(schema.id()))?;
        let mut cases = match self.path.contains(&schema.id()) {
            true => vec![Case::default()],
            false => self.cases(&Box::new(Keywords::of(schema, scope, documents)))?,
        };
        cases.iter_mut().for_each(|case| case.conditions.push(condition));
        Ok(cases)
    }

    /// Like [`combine`](Self::combine), where it may be that none of `choices` holds.
    fn combine_optional(&mut self, cases: &mut Vec<Case<'a>>, mut choices: Vec<Case<'a>>) -> Result<(), Diagnostic> {
        choices.retain(|choice| choice.size() > 0);
        choices.insert(0, Case::default());
        self.combine(cases, choices)
    }

    fn combine(&mut self, cases: &mut Vec<Case<'a>>, choices: Vec<Case<'a>>) -> Result<(), Diagnostic> {
        let (before, mut combined) = (cases.len(), Vec::new());
        if before * choices.len() > MAX_CASES.max(before + choices.len()) {
            // The first case has the fewest conditions. It alone takes the choices.
            self.is_complete = false;
            combined.extend(cases.drain(1..).map(|case| case.and(&choices[0])));
        }
        combined.splice(..0, cases.iter().flat_map(|case| choices.iter().map(|choice| case.and(choice))));
        self.reader.budget.spend(combined.iter().map(|case| 50 + 4 * (case.size() + case.conditions.len())).sum())?;
        *cases = combined;
        Ok(())
    }
}
