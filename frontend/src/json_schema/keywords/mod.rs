//! What each keyword means, as a term of the algebra. Each family of keywords has a file.

mod applicator;
mod array;
mod content;
mod number;
mod object;
mod strict;
mod string;
mod unevaluated;
mod wrapper;

use foldhash::HashMap;
use maskwright_ir::{Bounds, Budget};

pub use self::wrapper::SCHEMA_KEYS;
use super::JsonSchemaOptions;
use super::algebra::{Algebra, Expand, Term, TermId, Types, Union};
use super::contents::Contents;
use super::resolve::{Documents, Keywords, Resolver, Scope};
use super::table::{Binds, Keyword};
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

/// What is remembered of the schemas that were met.
struct Memory<'a> {
    resolver: Resolver<'a>,
    schemas: HashMap<(Identity<'a>, Scope), TermId>,
    /// The term that narrows the strings of each schema with a content.
    contents: HashMap<NodeId, TermId>,
    /// Whether `x-guidance` asks that `oneOf` be read as `anyOf`.
    coerces_one_of: bool,
}

/// Turns keywords into terms. It only builds terms, and never asks the algebra what they hold.
struct Reader<'r, 'a> {
    algebra: &'r mut Algebra<'a>,
    memory: &'r mut Memory<'a>,
    documents: &'a Documents,
    budget: &'a Budget,
}

/// An algebra over the schemas of `documents`, and the term of their root.
pub(super) fn read<'a>(
    documents: &'a Documents,
    contents: Contents<'a>,
    options: &'a JsonSchemaOptions,
    budget: &'a Budget,
) -> Result<(Algebra<'a>, TermId), Diagnostic> {
    wrapper::refuse_wrapper(documents)?;
    let mut algebra = Algebra::new(documents, options, budget);
    algebra.contents = contents;
    let coerces_one_of = documents.root().at("/x-guidance/coerce_one_of").and_then(Value::as_bool) == Some(true);
    let mut memory = Memory {
        resolver: Resolver::new(documents, budget),
        schemas: HashMap::default(),
        contents: HashMap::default(),
        coerces_one_of,
    };
    let mut reader = Reader { algebra: &mut algebra, memory: &mut memory, documents, budget };
    if options.strict {
        reader.check_strict_root()?;
    }
    let root = reader.schema(documents.root(), Scope::EMPTY)?;
    algebra.expand_with(memory);
    Ok((algebra, root))
}

impl<'a> Expand<'a> for Memory<'a> {
    fn expand(&mut self, schema: NodeId, scope: Scope, algebra: &mut Algebra<'a>) -> Result<TermId, Diagnostic> {
        let (documents, budget) = (algebra.documents, algebra.budget);
        Reader { algebra, memory: self, documents, budget }.formula(documents.value(schema), scope)
    }
}

impl<'a> Reader<'_, 'a> {
    /// The term of `schema`. Its keywords are read later, if ever.
    fn schema(&mut self, schema: Value<'a>, scope: Scope) -> Result<TermId, Diagnostic> {
        self.pass_on_warnings(schema)?;
        let term = self.written_schema(schema, scope)?;
        Ok(self.with_content(schema, term))
    }

    fn written_schema(&mut self, schema: Value<'a>, scope: Scope) -> Result<TermId, Diagnostic> {
        self.budget.spend(40 + 4 * schema.count())?;
        match schema.view() {
            View::Bool(true) => return Ok(TermId::ANY),
            View::Bool(false) => return Ok(TermId::NOTHING),
            View::Object => {}
            _ => return Err(self.documents.invalid(schema, "a schema must be an object, `true` or `false`")),
        }
        let mut assertions = schema.members().filter(|(name, _)| Keyword::named(name).is_some_and(Keyword::asserts));
        match (assertions.next(), assertions.next()) {
            _ if self.documents.has_custom_dialects => self.documents.check_dialect(schema)?,
            _ if self.algebra.options.strict => {}
            (None, _) => return Ok(TermId::ANY),
            (Some(("type", names)), None) => return self.types(names).map(|types| self.algebra.of_types(types)),
            _ => {}
        }
        let resource = self.documents.resource_of(schema.id());
        let scope = self.memory.resolver.enter(scope, resource)?;
        let is_shared = schema.span().len() <= MAX_SHARED_TEXT && !self.algebra.contents.lie_in(schema);
        let identity = if is_shared { Identity::Text(schema.source(), resource) } else { Identity::Node(schema.id()) };
        let key = (identity, scope);
        if let Some(&known) = self.memory.schemas.get(&key) {
            if self.algebra.place_of(known) != schema.id() {
                self.algebra.lists.vouch_for(schema);
            }
            return Ok(known);
        }
        let term = self.algebra.push(Term::Schema(schema.id(), scope), Some(schema.id()));
        self.memory.schemas.insert(key, term);
        Ok(term)
    }

    /// The term of a keyword that holds one schema.
    fn subschema(&mut self, keywords: &Keywords<'a>, keyword: Keyword) -> Result<TermId, Diagnostic> {
        keywords.get(keyword).map_or(Ok(TermId::ANY), |schema| self.schema(schema, keywords.scope))
    }

    /// The terms of a keyword that holds a list of schemas.
    fn subschemas(&mut self, list: Value<'a>, scope: Scope) -> Result<Vec<TermId>, Diagnostic> {
        self.documents.expect(list, list.is_array(), "an array of schemas")?;
        list.items().map(|schema| self.schema(schema, scope)).collect()
    }

    /// The formula that `schema` stands for. Its operands are in document order, which is the order of keys.
    fn formula(&mut self, schema: Value<'a>, scope: Scope) -> Result<TermId, Diagnostic> {
        self.budget.spend(100 + 8 * schema.count())?;
        let keywords = Keywords::of(schema, scope, self.documents);
        for &(value, reason) in &keywords.ignored {
            self.algebra.warn(Kind::Annotation, value.id(), &format!("`{}` is ignored: {reason}", name_of(value)));
        }
        let types = keywords.get(Keyword::Type).map_or(Ok(Types::ALL), |names| self.types(names))?;
        if self.algebra.options.strict {
            self.check_strict(&keywords, types)?;
        }

        let mut operands = Vec::new();
        let (mut own_position, mut listed) = (0, None);
        for (keyword, value) in keywords.iter() {
            match keyword {
                Keyword::Properties => own_position = operands.len(),
                Keyword::Enum => operands.push(listed.insert((self.algebra.enumeration(value)?, value)).0),
                Keyword::Const => operands.push(self.algebra.constant(value)),
                Keyword::Format => operands.extend(self.format(value, types)?),
                _ if keywords.is_standard(keyword) => self.apply(keyword, value, &keywords, &mut operands)?,
                _ => operands.extend(self.nonstandard(keyword, value, &keywords)?),
            }
        }
        if let Some(own) = self.own_assertions(&keywords, types)? {
            let unordered = if own_position > 0 { self.without_key_order(&own) } else { None };
            operands.insert(own_position, self.algebra.known(own, Some(schema.id())));
            operands.splice(..0, unordered);
        } else if types != Types::ALL {
            operands.insert(0, self.algebra.of_types(types));
        }
        // First, since the tag is what tells the branches of a `oneOf` apart.
        operands.splice(..0, self.discriminator(&keywords));
        operands.extend(self.unevaluated(&keywords)?);
        // A list of strings beside at most a `type` that takes them.
        if let Some((listed, values)) = listed
            && (operands == [listed] || operands == [self.algebra.of_types(types), listed])
            && self.algebra.keep_apart(listed, values, types)
        {
            operands = vec![listed];
        }
        let formula = self.algebra.all(operands);
        if !keywords.is_set(Keyword::Nullable) {
            return Ok(formula);
        }
        let null = self.algebra.of_types(Types::NULL);
        Ok(self.algebra.any(vec![formula, null]))
    }

    /// What the keywords that bind one type each say, if there are any.
    fn own_assertions(&mut self, keywords: &Keywords<'a>, types: Types) -> Result<Option<Union<'a>>, Diagnostic> {
        let bound = |family, of_type| if keywords.bind(family) { types & of_type } else { Types::NONE };
        let bound = bound(Binds::Numbers, Types::NUMBER)
            | bound(Binds::Strings, Types::STRING)
            | bound(Binds::Arrays, Types::ARRAY)
            | bound(Binds::Objects, Types::OBJECT);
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
        let count = self.algebra.decimal(value)?.to_u64();
        self.documents.expect(value, count.is_some(), "a whole number that is not negative")?;
        Ok(count.and_then(|count| u32::try_from(count).ok()).unwrap_or(Bounds::UNLIMITED))
    }
}

/// The keyword whose value is `value`.
fn name_of(value: Value<'_>) -> &str {
    value.key().and_then(Value::as_str).unwrap_or("this")
}
