//! A constraint's source in a file.

use super::{LoadError, Reader, Writer, damaged, options};
use crate::constraint::Source;
use crate::constraint::compose::{Composite, Form, MAX_DEPTH};
use crate::{Constraint, TextOptions};

pub(super) fn write(writer: &mut Writer, constraint: &Constraint) {
    match constraint.source() {
        Source::JsonSchema { text, options } => {
            writer.string("json_schema");
            writer.text(text);
            options::write(writer, options);
        }
        Source::Choice(choices) => {
            writer.string("choice");
            writer.strings(choices);
        }
        Source::Regex(pattern) => {
            writer.string("regex");
            writer.text(pattern);
        }
        Source::Lark { text, options } => {
            writer.string("lark");
            writer.text(text);
            options::write(writer, options);
            options::write(writer, &options.json);
        }
        Source::Gbnf(text) => {
            writer.string("gbnf");
            writer.text(text);
        }
        Source::Substring { document, unit } => {
            writer.string("substring");
            writer.text(document);
            writer.string(&unit.to_string());
        }
        Source::Text(options) => {
            writer.string("text");
            writer.strings(&options.bans);
            writer.option(options.max_words, Writer::u32);
        }
        Source::StructuralTag { text, options } => {
            writer.string("structural_tag");
            writer.text(text);
            options::write(writer, options);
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

/// This recurses, so all that holds a [`Source`] is left to functions whose large frames are on the stack only once.
fn read_nested(reader: &mut Reader<'_>, depth: usize) -> Result<Constraint, LoadError> {
    let kind = reader.string()?;
    if kind != "composite" {
        return read_plain(reader, kind);
    }
    if depth == MAX_DEPTH {
        return Err(damaged("its constraint nests too deep"));
    }
    let form = read_form(reader)?;
    let parts = reader.list(|reader| read_nested(reader, depth + 1))?;
    finish_composite(reader, form, parts)
}

#[inline(never)]
fn read_plain(reader: &mut Reader<'_>, kind: &str) -> Result<Constraint, LoadError> {
    let source = match kind {
        "json_schema" => Source::JsonSchema { text: reader.text()?, options: options::read_json_schema(reader)? },
        "choice" => Source::Choice(reader.strings()?),
        "regex" => Source::Regex(reader.text()?),
        "lark" => Source::Lark { text: reader.text()?, options: options::read_lark(reader)? },
        "gbnf" => Source::Gbnf(reader.text()?),
        "substring" => Source::Substring { document: reader.text()?, unit: reader.name()? },
        "text" => Source::Text(TextOptions { bans: reader.strings()?, max_words: reader.option(Reader::u32)? }),
        "structural_tag" => Source::StructuralTag { text: reader.text()?, options: options::read_json_schema(reader)? },
        _ => return Err(damaged("the kind of its constraint is unknown")),
    };
    read_name_and_documents(reader, source)
}

#[inline(never)]
fn finish_composite(reader: &mut Reader<'_>, form: Form, parts: Vec<Constraint>) -> Result<Constraint, LoadError> {
    let composite = Composite::new(form, parts);
    if composite.form == Form::Oversized {
        return Err(damaged("its constraint has too many parts"));
    }
    if matches!(&composite.form, Form::Strings(pointers) if pointers.len() + 1 != composite.parts.len()) {
        return Err(damaged("its strings and their pointers differ in number"));
    }
    read_name_and_documents(reader, Source::Composite(composite))
}

fn read_name_and_documents(reader: &mut Reader<'_>, source: Source) -> Result<Constraint, LoadError> {
    let mut constraint = Constraint::new(source);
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
        &Form::Limited(max_tokens) => {
            writer.string("limited");
            writer.u32(max_tokens);
        }
        Form::Marker(text) => {
            writer.string("marker");
            writer.string(text);
        }
        Form::Until(marker) => {
            writer.string("until");
            writer.string(marker);
        }
        Form::FreeText(markers) => {
            writer.string("free_text");
            writer.strings(markers);
        }
        Form::Strings(pointers) => {
            writer.string("strings");
            writer.strings(pointers);
        }
        Form::Oversized => unreachable!("it does not compile"),
    }
}

fn read_form(reader: &mut Reader<'_>) -> Result<Form, LoadError> {
    Ok(match reader.string()? {
        "sequence" => Form::Sequence,
        "alternatives" => Form::Alternatives,
        "repeat" => Form::Repeat { min: reader.u32()?, max: reader.option(Reader::u32)? },
        "limited" => Form::Limited(reader.u32()?),
        "marker" => Form::Marker(reader.string()?.into()),
        "until" => Form::Until(reader.string()?.into()),
        "free_text" => Form::FreeText(reader.strings()?),
        "strings" => Form::Strings(reader.strings()?),
        _ => return Err(damaged("the form of its constraint is unknown")),
    })
}
