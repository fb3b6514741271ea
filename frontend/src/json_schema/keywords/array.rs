//! The keywords of arrays.

use maskwright_ir::Bounds;

use super::{Keyword, Keywords, Reader};
use crate::Diagnostic;
use crate::json_schema::algebra::{Array, Contains, TermId, Uniqueness};
use crate::json_schema::resolve::tuple;

impl<'a> Reader<'_, 'a> {
    pub(super) fn array(&mut self, keywords: &Keywords<'a>) -> Result<Option<Array>, Diagnostic> {
        let Some(count) = self.counts(keywords, Keyword::MinItems, Keyword::MaxItems)? else { return Ok(None) };
        let (prefix, rest) = tuple(|keyword| keywords.get(keyword));
        let prefix = prefix.map_or(Ok(Vec::new()), |prefix| self.subschemas(prefix, keywords.scope))?;
        let mut array = Array { prefix, rest: self.subschema(keywords, rest)?, count, ..Array::default() };
        if array.rest == TermId::NOTHING {
            array.count.max = count.max.min(array.prefix.len() as u32);
        }
        if keywords.has_any(&[Keyword::Contains]) {
            let Some(mut count) = self.counts(keywords, Keyword::MinContains, Keyword::MaxContains)? else {
                return Ok(None);
            };
            if !keywords.has_any(&[Keyword::MinContains]) {
                count.min = 1;
            }
            if count.min > count.max {
                return Ok(None);
            }
            if count != Bounds::ANY {
                array.contains.push(Contains { from: 0, item: self.subschema(keywords, Keyword::Contains)?, count });
            }
        }
        if let Some(unique) = keywords.get(Keyword::UniqueItems)
            && self.documents.expect_flag(unique)?
        {
            array.uniqueness = Uniqueness::Unique(unique.id());
        }
        Ok((array.count.min <= array.count.max).then_some(array))
    }
}
