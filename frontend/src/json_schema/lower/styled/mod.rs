//! Spells values in a [`Style`] other than JSON, and keeps excluded texts out of strings.

mod containers;

use std::rc::Rc;
use std::sync::Arc;

use maskwright_ir::{Accept, AutomatonBuilder, Label, Rule, RuleId, StateId};

use super::productive::Built;
use super::{Container, Lowerer};
use crate::json_schema::Whitespace;
use crate::json_schema::algebra::{Strings, TermId, Types, Union, Uniqueness};
use crate::marked::{self, FreeText, GAP};
use crate::style::{Body, Form, Style, Type};
use crate::{Diagnostic, choice};

/// How the values of a schema are written, apart from its options. The default is JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Writing {
    /// `None` is JSON.
    pub style: Option<Arc<Style>>,
    /// Texts that no string or key may hold.
    pub excludes: Vec<String>,
}

/// A position of the style, and one of its forms.
pub type FormId = (usize, usize);

impl<'l, 'a> Lowerer<'l, 'a, '_> {
    fn form(&self, (position, index): FormId) -> &'l Form {
        &self.forms(position)[index]
    }

    fn forms(&self, position: usize) -> &'l [Form] {
        self.writing.style.as_ref().map_or(&[], |style| &style.positions[position])
    }

    /// The position of the values in the current container, unless they are JSON.
    pub(super) fn position(&self) -> Option<usize> {
        match self.current.map(|job| &self.jobs[job].container) {
            None => self.writing.style.as_ref().map(|_| 0),
            Some(&Container::Styled(_, form)) => match &self.form(form).body {
                Body::Items(list) | Body::Members(list, _) => Some(list.values),
                _ => None,
            },
            Some(_) => None,
        }
    }

    /// [`union`](Self::union), as the current container writes it.
    pub(super) fn written(
        &mut self,
        union: &Union<'a>,
        term: TermId,
        depth: Option<u32>,
    ) -> Result<Option<RuleId>, Diagnostic> {
        let permitted;
        let mut union = union;
        if !self.writing.excludes.is_empty() && !union.strings.is_empty() {
            let strings = union.strings.intersect(&self.permitted_strings()?, self.context.budget)?;
            permitted = Union { strings, ..union.clone() };
            union = &permitted;
        }
        match self.position().filter(|_| union.types() != Types::NONE) {
            Some(position) => self.styled_value(union, term, position, depth),
            None => self.union(union, term, depth),
        }
    }

    fn permitted_strings(&self) -> Result<Strings<'a>, Diagnostic> {
        let excludes: Vec<&str> = self.writing.excludes.iter().map(String::as_str).collect();
        Ok(Strings::of(marked::avoiding(&excludes, self.context.budget)?, self.context.budget)?)
    }

    /// Keeps the excluded texts out of keys and distinct items, which are spelled without [`written`](Self::written).
    pub(super) fn without_excluded(&mut self, mut container: Container<'a>) -> Result<Container<'a>, Diagnostic> {
        if self.writing.excludes.is_empty() {
            return Ok(container);
        }
        let permitted = Union { strings: self.permitted_strings()?, ..Union::of(Types::ALL) };
        let permitted = self.algebra.known(permitted, None);
        let shape = if let Container::Styled(shape, _) = &mut container { &mut **shape } else { &mut container };
        match shape {
            Container::Object(object) => Rc::make_mut(object).names = self.algebra.both(object.names, permitted),
            Container::Array(array) if array.uniqueness != Uniqueness::Free => {
                let array = Rc::make_mut(array);
                for item in array.prefix.iter_mut().chain([&mut array.rest]) {
                    *item = self.algebra.both(*item, permitted);
                }
            }
            _ => {}
        }
        Ok(container)
    }

    fn styled_value(
        &mut self,
        union: &Union<'a>,
        term: TermId,
        position: usize,
        depth: Option<u32>,
    ) -> Result<Option<RuleId>, Diagnostic> {
        let mut paths: Vec<Vec<RuleId>> = Vec::new();
        for (index, form) in self.forms(position).iter().enumerate() {
            self.context.budget.spend(20)?;
            let mut bodies: Vec<Option<RuleId>> = Vec::new();
            match &form.body {
                Body::Text { .. } => paths.extend(self.texts(form, &union.strings)?),
                Body::Json(types) => {
                    let part = of_types(union, types);
                    if part.types() != Types::NONE {
                        bodies.extend(self.union(&part, term, depth)?.map(Some));
                    }
                }
                &Body::Word(word) => {
                    let word = word.map_or(Types::NULL, |is_true| if is_true { Types::TRUE } else { Types::FALSE });
                    bodies.extend(union.words.meets(word).then_some(None));
                }
                Body::Items(list) | Body::Members(list, _) => {
                    let Some(depth) = depth else { continue };
                    let shapes: Vec<Container<'a>> = match form.body {
                        Body::Items(_) => union.arrays.iter().cloned().map(Container::Array).collect(),
                        _ => union.objects.iter().cloned().map(Container::Object).collect(),
                    };
                    if let Some(empty) = list.empty.as_ref().filter(|_| shapes.iter().any(containers::may_be_empty)) {
                        paths.push(self.fixed(empty)?.into_iter().collect());
                    }
                    for shape in shapes {
                        bodies.push(Some(self.container(
                            Container::Styled(shape.into(), (position, index)),
                            term,
                            depth,
                        )));
                    }
                }
            }
            for body in bodies {
                paths.push([self.fixed(&form.before)?, body, self.fixed(&form.after)?].into_iter().flatten().collect());
            }
        }
        if paths.is_empty() {
            let message = "this style cannot write these values, so they are left out";
            self.algebra.warn(crate::Kind::Narrowed, self.algebra.place_of(term), message);
            return Ok(None);
        }
        let mut automaton = AutomatonBuilder::default();
        for path in paths {
            let end = path.into_iter().fold(StateId::START, |state, rule| automaton.then(state, Label::call(rule)));
            automaton.set_accept(end, Accept::Yes);
        }
        let id = self.context.module.declare();
        self.keep(Built { id, rule: Rule::own("argument", automaton.finish()), job: None, quorums: None })?;
        Ok(Some(id))
    }

    /// The ways to write `strings` in `form`, each a sequence of rules.
    fn texts(&mut self, form: &Form, strings: &Strings<'a>) -> Result<Vec<Vec<RuleId>>, Diagnostic> {
        let Body::Text { escapes, is_padded, .. } = &form.body else { return Ok(Vec::new()) };
        let (budget, stops, mut paths) = (self.context.budget, form.stops(), Vec::new());
        let gap = if *is_padded { GAP.to_string() } else { String::new() };
        let (padded_before, padded_after) = (format!("{}{gap}", form.before), format!("{gap}{}", form.after));

        let is_writable = |text: &&&str| !stops.iter().any(|stop| text.contains(stop));
        let listed: Vec<String> =
            strings.literals.iter().filter(is_writable).map(|it| marked::escape(it, escapes)).collect();
        if !listed.is_empty() {
            let listed = choice::lower(&listed, self.context)?;
            paths.push([self.fixed(&padded_before)?, Some(listed), self.fixed(&padded_after)?]);
        }
        for language in &strings.languages {
            let has_pattern = !language.limits_only_length() && !self.permitted_strings()?.languages.contains(language);
            let language = self.capped_strings(language)?.intersect(&marked::avoiding(&stops, budget)?, budget)?;
            let (stop, rest) = form.after.split_at(form.stop().len());
            let is_bounded = language.length() != maskwright_ir::Bounds::ANY;
            let (before, ends, after) = match *is_padded {
                true if has_pattern => (&padded_before, vec![String::new()], padded_after.as_str()),
                true if is_bounded => (&padded_before, vec![stop.to_owned(), format!("\n{stop}")], rest),
                _ => (&form.before, vec![stop.to_owned()], rest),
            };
            let text = FreeText {
                language,
                escapes: escapes.clone(),
                ends,
                ends_at_first: escapes.is_empty() && !has_pattern,
            };
            let text = self.context.module.add(text.rule(budget)?);
            paths.push([self.fixed(before)?, Some(text), self.fixed(after)?]);
        }
        Ok(paths.into_iter().map(|path| path.into_iter().flatten().collect()).collect())
    }

    /// The rule for a text of the style, unless it is empty.
    fn fixed(&mut self, text: &str) -> Result<Option<RuleId>, Diagnostic> {
        let options = self.algebra.options;
        let whitespace = if options.whitespace == Whitespace::Flexible { options.max_whitespace } else { 2 };
        if text.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.context.module.add(marked::fixed(text, whitespace, self.context.budget)?)))
    }
}

fn of_types<'a>(union: &Union<'a>, types: &[Type]) -> Union<'a> {
    let word = |kind, words| if types.contains(&kind) { words } else { Types::NONE };
    let mut part = Union { notation: union.notation, notes: union.notes.clone(), ..Union::of(Types::NONE) };
    part.words = union.words & (word(Type::Null, Types::NULL) | word(Type::Boolean, Types::TRUE | Types::FALSE));
    for kind in types {
        match kind {
            Type::Number => part.numbers.clone_from(&union.numbers),
            Type::String => part.strings.clone_from(&union.strings),
            Type::Array => part.arrays.clone_from(&union.arrays),
            Type::Object => part.objects.clone_from(&union.objects),
            Type::Null | Type::Boolean => {}
        }
    }
    part
}
