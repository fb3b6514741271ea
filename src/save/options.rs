//! Options in a file: by name, so that a new one needs no new format.

use super::{LoadError, Reader, Writer};
use crate::{JsonSchemaOptions, KeyOrder, LarkOptions, Options};

/// Only what differs from the defaults, so that an earlier release still reads a file that uses nothing new.
pub(super) fn write(writer: &mut Writer, options: &impl Options) {
    writer.list(options.changed().into_iter(), |writer, (name, value)| {
        writer.string(name);
        writer.string(&value);
    });
}

pub(super) fn read<T: Options>(reader: &mut Reader<'_>) -> Result<T, LoadError> {
    let mut options = T::default();
    reader.list(|reader| options.set(reader.string()?, reader.string()?).map_err(LoadError::UnknownOption))?;
    Ok(options)
}

pub(super) fn read_json_schema(reader: &mut Reader<'_>) -> Result<JsonSchemaOptions, LoadError> {
    if reader.version() > 1 {
        return read(reader);
    }
    let mut options = JsonSchemaOptions::new();
    options.whitespace = reader.name()?;
    options.max_whitespace = reader.u32()?;
    options.key_order = reader.name()?;
    options.extra_keys = reader.name()?;
    options.formats = reader.name()?;
    options.draft = reader.option(Reader::name)?;
    options.strict = reader.flag()?;
    options.exact = reader.flag()?;
    options.max_string_length = reader.option(Reader::u32)?;
    options.max_array_items = reader.option(Reader::u32)?;
    options.max_depth = reader.option(Reader::u32)?;
    // In version 1, `strict` chose the order of the keys.
    Ok(if options.strict { options.key_order(KeyOrder::Required) } else { options })
}

pub(super) fn read_lark(reader: &mut Reader<'_>) -> Result<LarkOptions, LoadError> {
    let options = if reader.version() > 1 {
        read(reader)?
    } else {
        let mut options = LarkOptions::new().lexer(reader.name()?).start(reader.string()?);
        options.max_ignored = reader.option(Reader::u32)?;
        options
    };
    Ok(options.json(read_json_schema(reader)?))
}
