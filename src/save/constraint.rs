//! A constraint's source and options in a file.

use super::{LoadError, Reader, Writer, damaged};
use crate::constraint::Source;
use crate::constraint::compose::{Composite, Form, MAX_DEPTH};
use crate::{Constraint, JsonSchemaOptions, LarkOptions};

pub(super) fn write(writer: &mut Writer, constraint: &Constraint) {
    match constraint.source() {
        Source::JsonSchema { text, options } => {
            writer.string("json_schema");
            writer.text(text);
            write_json_schema_options(writer, options);
        }
        Source::Choice(choices) => {
            writer.string("choice");
            writer.list(choices.iter(), |writer, choice| writer.string(choice));
        }
        Source::Regex(pattern) => {
            writer.string("regex");
            writer.text(pattern);
        }
        Source::Lark { text, options } => {
            writer.string("lark");
            writer.text(text);
            write_lark_options(writer, options);
        }
        Source::Gbnf(text) => {
            writer.string("gbnf");
            writer.text(text);
        }
        Source::Composite(composite) => {
            writer.string("composite");
            write_form(writer, &composite.form);
            writer.list(composite.parts.iter(), write);
        }
    }
    writer.option(constraint.name(), |writer, name| writer.string(name));
    writer.list(constraint.documents().iter(), |writer, (name, text)| {
        writer.string(name);
        writer.text(text);
    });
}

pub(super) fn read(reader: &mut Reader<'_>) -> Result<Constraint, LoadError> {
    read_nested(reader, 0)
}

fn read_nested(reader: &mut Reader<'_>, depth: usize) -> Result<Constraint, LoadError> {
    let mut constraint = Constraint::new(match reader.string()? {
        "json_schema" => Source::JsonSchema { text: reader.text()?, options: read_json_schema_options(reader)? },
        "choice" => Source::Choice(reader.list(|reader| reader.string().map(str::to_owned))?),
        "regex" => Source::Regex(reader.text()?),
        "lark" => Source::Lark { text: reader.text()?, options: read_lark_options(reader)? },
        "gbnf" => Source::Gbnf(reader.text()?),
        "composite" if depth == MAX_DEPTH => return Err(damaged("its constraint nests too deep")),
        "composite" => {
            let composite = Composite::new(read_form(reader)?, reader.list(|reader| read_nested(reader, depth + 1))?);
            if composite.form == Form::Oversized {
                return Err(damaged("its constraint has too many parts"));
            }
            Source::Composite(composite)
        }
        _ => return Err(damaged("the kind of its constraint is unknown")),
    });
    if let Some(name) = reader.option(Reader::string)? {
        constraint = constraint.named(name);
    }
    let documents = reader.list(|reader| Ok((reader.string()?.to_owned(), reader.text()?)))?;
    Ok(constraint.with_documents(documents.into_iter().collect()))
}

fn write_form(writer: &mut Writer, form: &Form) {
    match form {
        Form::Sequence => writer.string("sequence"),
        Form::Alternatives => writer.string("alternatives"),
        &Form::Repeat { min, max } => {
            writer.string("repeat");
            writer.u32(min);
            writer.option(max, Writer::u32);
        }
        Form::Marker(text) => ["marker", text].into_iter().for_each(|text| writer.string(text)),
        Form::Until(marker) => ["until", marker].into_iter().for_each(|text| writer.string(text)),
        Form::FreeText(markers) => {
            writer.string("free_text");
            writer.list(markers.iter(), |writer, marker| writer.string(marker));
        }
        Form::Oversized => unreachable!("it does not compile"),
    }
}

fn read_form(reader: &mut Reader<'_>) -> Result<Form, LoadError> {
    Ok(match reader.string()? {
        "sequence" => Form::Sequence,
        "alternatives" => Form::Alternatives,
        "repeat" => Form::Repeat { min: reader.u32()?, max: reader.option(Reader::u32)? },
        "marker" => Form::Marker(reader.string()?.into()),
        "until" => Form::Until(reader.string()?.into()),
        "free_text" => Form::FreeText(reader.list(|reader| reader.string().map(str::to_owned))?),
        _ => return Err(damaged("the form of its constraint is unknown")),
    })
}

fn write_json_schema_options(writer: &mut Writer, options: &JsonSchemaOptions) {
    writer.name(options.whitespace);
    writer.u32(options.max_whitespace);
    writer.name(options.key_order);
    writer.name(options.extra_keys);
    writer.name(options.formats);
    writer.option(options.draft, Writer::name);
    writer.flag(options.strict);
    writer.flag(options.exact);
    writer.option(options.max_string_length, Writer::u32);
    writer.option(options.max_array_items, Writer::u32);
    writer.option(options.max_depth, Writer::u32);
}

fn read_json_schema_options(reader: &mut Reader<'_>) -> Result<JsonSchemaOptions, LoadError> {
    Ok(JsonSchemaOptions {
        whitespace: reader.name()?,
        max_whitespace: reader.u32()?,
        key_order: reader.name()?,
        extra_keys: reader.name()?,
        formats: reader.name()?,
        draft: reader.option(Reader::name)?,
        strict: reader.flag()?,
        exact: reader.flag()?,
        max_string_length: reader.option(Reader::u32)?,
        max_array_items: reader.option(Reader::u32)?,
        max_depth: reader.option(Reader::u32)?,
    })
}

fn write_lark_options(writer: &mut Writer, options: &LarkOptions) {
    writer.name(options.lexer);
    writer.string(&options.start);
    writer.option(options.max_ignored, Writer::u32);
    write_json_schema_options(writer, &options.json);
}

fn read_lark_options(reader: &mut Reader<'_>) -> Result<LarkOptions, LoadError> {
    Ok(LarkOptions {
        lexer: reader.name()?,
        start: reader.string()?.to_owned(),
        max_ignored: reader.option(Reader::u32)?,
        json: read_json_schema_options(reader)?,
    })
}
