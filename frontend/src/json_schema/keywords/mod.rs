//! What each keyword means, as a term of the algebra. Each family of keywords has a file.

mod applicator;
mod array;
mod constant;
mod number;
mod object;
mod strict;
mod string;
mod table;
mod unevaluated;

use foldhash::HashMap;
use maskwright_ir::{Bounds, Budget};
use table::{Keyword, Keywords};

use super::algebra::{Algebra, Term, TermId, Types, Union};
use super::resolve::{Documents, Resolver, Scope};
use crate::json::{NodeId, Value, View};
use crate::{Diagnostic, Kind};

/// Schemas up to this many bytes are recognized by their text, so that equal ones share a term and then a rule.
const MAX_SHARED_TEXT: usize = 2048;

#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    /// A text, in the resource that gives its references their meaning.
    Text(&'a str, usize),
    Node(NodeId),
}

/// What the algebra remembers of the schemas that it has met.
pub struct Reader<'a> {
    resolver: Resolver<'a>,
    schemas: HashMap<(Identity<'a>, Scope), TermId>,
    types: Vec<(Types, TermId)>,
}

impl<'a> Reader<'a> {
    pub fn new(documents: &'a Documents, budget: &'a Budget) -> Self {
        Self { resolver: Resolver::new(documents, budget), schemas: HashMap::default(), types: Vec::new() }
    }
}

impl<'a> Algebra<'a> {
    /// The term of the whole schema.
    pub fn root(&mut self) -> Result<TermId, Diagnostic> {
        if self.options.strict {
            self.check_strict_root()?;
        }
        self.schema(self.documents.root(), Scope::EMPTY)
    }

    /// The term of `schema`. Its keywords are read later, if ever.
    fn schema(&mut self, schema: Value<'a>, scope: Scope) -> Result<TermId, Diagnostic> {
        self.budget.spend(40 + 4 * schema.count())?;
        match schema.view() {
            View::Bool(true) => return Ok(TermId::ANY),
            View::Bool(false) => return Ok(TermId::NOTHING),
            View::Object => {}
            _ => return Err(self.documents.invalid(schema, "a schema must be an object, `true` or `false`")),
        }
        let mut assertions = schema.members().filter(|(name, _)| Keyword::named(name).is_some());
        match (assertions.next(), assertions.next()) {
            _ if self.options.strict => {}
            (None, _) => return Ok(TermId::ANY),
            (Some(("type", names)), None) => return self.types(names).map(|types| self.of_types(types)),
            _ => {}
        }
        let resource = self.documents.resource_of(schema.id());
        let scope = self.reader.resolver.enter(scope, resource)?;
        let is_small = schema.span().len() <= MAX_SHARED_TEXT;
        let identity = if is_small { Identity::Text(schema.source(), resource) } else { Identity::Node(schema.id()) };
        let key = (identity, scope);
        if let Some(&known) = self.reader.schemas.get(&key) {
            return Ok(known);
        }
        let term = self.push(Term::Schema(schema.id(), scope), Some(schema.id()));
        self.reader.schemas.insert(key, term);
        Ok(term)
    }

    /// The term of a keyword that holds one schema.
    fn subschema(&mut self, keywords: &Keywords<'a>, keyword: Keyword) -> Result<TermId, Diagnostic> {
        keywords.get(keyword).map_or(Ok(TermId::ANY), |schema| self.schema(schema, keywords.scope))
    }

    /// The terms of a keyword that holds a list of schemas.
    fn subschemas(&mut self, list: Value<'a>, scope: Scope) -> Result<Vec<TermId>, Diagnostic> {
        self.expect(list, list.is_array(), "an array of schemas")?;
        list.items().map(|schema| self.schema(schema, scope)).collect()
    }

    /// The formula that `schema` stands for. Its operands are in document order, which is the order of keys.
    pub fn read_keywords(&mut self, schema: Value<'a>, scope: Scope) -> Result<TermId, Diagnostic> {
        self.budget.spend(100 + 8 * schema.count())?;
        let keywords = Keywords::of(schema, scope, self.documents);
        for &(value, reason) in &keywords.ignored {
            self.warn(Kind::Annotation, value.id(), &format!("`{}` is ignored: {reason}", name_of(value)));
        }
        let types = keywords.get(Keyword::Type).map_or(Ok(Types::ALL), |names| self.types(names))?;
        if self.options.strict {
            self.check_strict(&keywords, types)?;
        }

        let mut operands = Vec::new();
        let mut own_position = 0;
        for (keyword, value) in keywords.iter() {
            match keyword {
                Keyword::Properties => own_position = operands.len(),
                Keyword::Enum => operands.push(self.enumeration(value)?),
                Keyword::Const => operands.push(self.constant(value)),
                Keyword::Format => operands.extend(self.format(value, types)?),
                _ => self.apply(keyword, value, &keywords, &mut operands)?,
            }
        }
        if let Some(own) = self.own_assertions(&keywords, types)? {
            let unordered = if own_position > 0 { self.without_key_order(&own) } else { None };
            operands.insert(own_position, self.known(own, Some(schema.id())));
            operands.splice(..0, unordered);
        } else if types != Types::ALL {
            operands.insert(0, self.of_types(types));
        }
        operands.extend(self.unevaluated(&keywords)?);
        let formula = self.all(operands);
        Ok(self.nullable(&keywords, formula))
    }

    /// What the keywords that bind one type each say, if there are any.
    fn own_assertions(&mut self, keywords: &Keywords<'a>, types: Types) -> Result<Option<Union<'a>>, Diagnostic> {
        let bound = |family, of_type| if keywords.has_any(family) { types & of_type } else { Types::NONE };
        let bound = bound(number::KEYWORDS, Types::NUMBER)
            | bound(string::KEYWORDS, Types::STRING)
            | bound(array::KEYWORDS, Types::ARRAY)
            | bound(object::KEYWORDS, Types::OBJECT);
        if bound == Types::NONE {
            return Ok(None);
        }
        let mut union = Union::of(types - (bound - Types::NUMBER));
        if bound.meets(Types::NUMBER) {
            self.restrict_numbers(keywords, &mut union)?;
        }
        if bound.meets(Types::STRING) {
            union.strings = self.strings(keywords)?;
        }
        if bound.meets(Types::ARRAY) {
            union.arrays.extend(self.array(keywords)?.map(Into::into));
        }
        if bound.meets(Types::OBJECT) {
            union.objects.extend(self.object(keywords)?.map(Into::into));
        }
        Ok(Some(union))
    }

    /// OpenAPI 3.0's `nullable`. It belongs to no draft, so a schema that names one ignores it.
    fn nullable(&mut self, keywords: &Keywords<'a>, formula: TermId) -> TermId {
        match keywords.get(Keyword::Nullable).filter(|value| value.as_bool() == Some(true)) {
            Some(_) if keywords.draft.is_none() => {
                let null = self.of_types(Types::NULL);
                return self.any(vec![formula, null]);
            }
            Some(value) => self.warn(Kind::Annotation, value.id(), "`nullable` is ignored: no draft has it"),
            None => {}
        }
        formula
    }

    fn types(&self, names: Value<'a>) -> Result<Types, Diagnostic> {
        let named = |name: Value<'_>| match name.as_str() {
            Some("null") => Ok(Types::NULL),
            Some("boolean") => Ok(Types::TRUE | Types::FALSE),
            Some("integer") => Ok(Types::INTEGER),
            Some("number") => Ok(Types::NUMBER),
            Some("string") => Ok(Types::STRING),
            Some("array") => Ok(Types::ARRAY),
            Some("object") => Ok(Types::OBJECT),
            _ => Err(self
                .documents
                .invalid(name, "`type` names no JSON type here")
                .with_help("use \"null\", \"boolean\", \"integer\", \"number\", \"string\", \"array\" or \"object\"")),
        };
        if names.is_array() {
            names.items().try_fold(Types::NONE, |all, name| Ok(all | named(name)?))
        } else {
            named(names)
        }
    }

    /// The term for all values of `types`.
    pub fn of_types(&mut self, types: Types) -> TermId {
        if let Some(&(_, known)) = self.reader.types.iter().find(|known| known.0 == types) {
            return known;
        }
        let term = self.known(Union::of(types), None);
        self.reader.types.push((types, term));
        term
    }

    /// The counts between two keywords, or `None` if there are none. No text holds 2^32 of anything.
    fn counts(&mut self, keywords: &Keywords<'a>, min: Keyword, max: Keyword) -> Result<Option<Bounds>, Diagnostic> {
        let count = |keyword, default| keywords.get(keyword).map_or(Ok(default), |value| self.count(value));
        let bounds = Bounds { min: count(min, 0)?, max: count(max, Bounds::UNLIMITED)? };
        Ok((bounds.min <= bounds.max && bounds.min != Bounds::UNLIMITED).then_some(bounds))
    }

    fn count(&self, value: Value<'a>) -> Result<u32, Diagnostic> {
        if let Some(plain) = value.as_number().and_then(|text| text.parse().ok()) {
            return Ok(plain);
        }
        let count = self.decimal(value)?.to_u64();
        self.expect(value, count.is_some(), "a whole number that is not negative")?;
        Ok(count.and_then(|count| u32::try_from(count).ok()).unwrap_or(Bounds::UNLIMITED))
    }

    /// Refuses the keyword with this `value` unless it `is_well_formed`.
    fn expect(&self, value: Value<'a>, is_well_formed: bool, what: &str) -> Result<(), Diagnostic> {
        match is_well_formed {
            true => Ok(()),
            false => Err(self.documents.invalid(value, format!("`{}` must be {what}", name_of(value)))),
        }
    }
}

/// The keyword whose value is `value`.
fn name_of(value: Value<'_>) -> &str {
    value.key().and_then(Value::as_str).unwrap_or("this")
}
