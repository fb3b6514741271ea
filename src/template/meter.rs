//! Bounds the memory and the time of a rendering.
//!
//! minijinja's fuel counts instructions, but one instruction can double a string. So each instruction whose cost
//! depends on its operands first hands them to [`admit`], which charges their size and that of the likely result.

use std::sync::atomic::{AtomicUsize, Ordering};

use minijinja::machinery::{Instruction, Instructions};
use minijinja::value::{Object, ValueKind};
use minijinja::{Error, ErrorKind, State, Value};

use super::python;

/// The instructions of one rendering.
pub(super) const FUEL: u64 = 10_000_000;
/// The name of the filter [`admit`], which no template can spell.
pub(super) const ADMIT: &str = "<admit>";

/// Bytes of one value, and of all that is written.
const MAX_SIZE: usize = 16 << 20;
/// Bytes that one rendering may read or build.
const MAX_WORK: usize = 256 << 20;
const MAX_DEPTH: usize = 100;
/// What a value counts as, apart from its text.
const VALUE_SIZE: usize = 24;

/// Sends each costly instruction on a detour past the end of the program, so that no jump needs a new target.
pub(super) fn instrument(instructions: &mut Instructions<'_>) {
    let end = instructions.add(Instruction::Jump(u32::MAX));
    for at in 0..end {
        let Some(original) = instructions.get(at).cloned() else { break };
        let (before, original) = match original {
            Instruction::EmitRaw(text) => (Some(Instruction::LoadConst(text.into())), Instruction::Emit),
            other => (None, other),
        };
        let Some((operation, operands)) = costly(&original) else { continue };
        let detour = [
            Instruction::BuildList(Some(operands)),
            Instruction::LoadConst(operation.into()),
            Instruction::ApplyFilter(ADMIT, Some(2), !0),
            Instruction::UnpackList(operands),
            original,
            Instruction::Jump(at + 1),
        ];
        let line = instructions.get_line(at).unwrap_or_default() as u16;
        let places: Vec<u32> =
            before.into_iter().chain(detour).map(|step| instructions.add_with_line(step, line)).collect();
        if let Some(slot) = instructions.get_mut(at) {
            *slot = Instruction::Jump(places[0]);
        }
    }
}

/// The name of the operation, and how many operands it takes from the stack.
fn costly<'a>(instruction: &Instruction<'a>) -> Option<(&'a str, usize)> {
    use Instruction::*;
    Some(match *instruction {
        Emit => ("{{", 1),
        StringConcat => ("~", 2),
        Mul => ("*", 2),
        GetItem => ("[", 2),
        SetAttr(_) => ("=", 2),
        PushLoop(_) => ("for", 1),
        UnpackList(_) => ("", 1),
        Add | Eq | Ne | Gt | Gte | Lt | Lte | In | CompareAndPreserve(_) => ("", 2),
        Slice => ("", 4),
        BuildList(Some(count)) | MergeKwargs(count) => ("", count),
        BuildMap(pairs) | BuildKwargs(pairs) => ("", 2 * pairs),
        ApplyFilter(name, Some(count), _) | CallMethod(name, Some(count)) | CallFunction(name, Some(count)) => {
            (name, count.into())
        }
        PerformTest(_, Some(count @ 2..), _) | CallObject(Some(count)) => ("", count.into()),
        _ => return None,
    })
}

#[derive(Debug, Default)]
struct Meter {
    work: AtomicUsize,
    written: AtomicUsize,
}

impl Object for Meter {}

/// Charges for `operation`, and returns its operands in the order that puts them back on the stack.
pub(super) fn admit(state: &State<'_, '_>, mut operands: Vec<Value>, operation: &str) -> Result<Vec<Value>, Error> {
    let mut sizes = Vec::with_capacity(operands.len());
    for (index, operand) in operands.iter_mut().enumerate() {
        let is_only_looked_into = matches!((operation, index), ("[" | "get" | "for" | "length", 0) | ("=", 1));
        let mut size = Size { bytes: 0, refuses_namespace: operation == "=" };
        if is_only_looked_into && matches!(operand.kind(), ValueKind::Seq | ValueKind::Map) {
            size.bytes = VALUE_SIZE;
        } else {
            size.add(operand, 0)?;
        }
        sizes.push(size.bytes);
        match operand.kind() {
            // Lazy sequences could otherwise wrap each other without end.
            ValueKind::Iterable => *operand = Value::from(Vec::from_iter(operand.try_iter()?)),
            ValueKind::String => {}
            _ if matches!(operation, "~" | "{{") => *operand = python::str(operand).into(),
            _ => {}
        }
    }
    let size = sizes.iter().fold(growth(operation, &operands, &sizes), |sum, size| sum.saturating_add(*size));
    let meter = state.get_or_set_temp_object(ADMIT, Meter::default);
    let add = |counter: &AtomicUsize| counter.fetch_add(size, Ordering::Relaxed) + size;
    if size > MAX_SIZE || (operation == "{{" && add(&meter.written) > MAX_SIZE) {
        return Err(too_large());
    }
    if add(&meter.work) > MAX_WORK {
        return Err(refusal(format!("it handles more than {MAX_WORK} bytes")));
    }
    operands.reverse();
    Ok(operands)
}

/// A bound on the result of the operations that can make it far larger than their operands.
fn growth(operation: &str, operands: &[Value], sizes: &[usize]) -> usize {
    let Some((subject, arguments)) = operands.split_first() else { return 0 };
    let (subject_size, argument_size) = (sizes[0], sizes[1..].iter().sum::<usize>());
    let text = subject.as_str().unwrap_or_default();
    match operation {
        "*" if subject.is_number() && arguments[0].is_number() => 0,
        "*" if subject.is_number() => argument_size.saturating_mul(largest_number(subject)),
        "*" => subject_size.saturating_mul(largest_number(&arguments[0])),
        "range" => operands.iter().map(largest_number).max().unwrap_or_default().min(100_000) * VALUE_SIZE,
        "replace" => {
            let old = arguments.first().and_then(Value::as_str).unwrap_or_default();
            let places = if text.is_empty() { subject_size } else { text.matches(old).count() };
            places.saturating_mul(argument_size)
        }
        "split" | "list" | "splitlines" | "lines" => text.len().saturating_mul(VALUE_SIZE),
        "join" => {
            let list_first = subject.len().unwrap_or_default().saturating_mul(argument_size);
            list_first.max(arguments.first().and_then(Value::len).unwrap_or_default().saturating_mul(text.len()))
        }
        "format" => {
            let widths = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
            let widest = widths.map(|digits| digits.parse().unwrap_or(usize::MAX)).max().unwrap_or_default();
            text.matches(['%', '{']).count().saturating_mul(argument_size.saturating_add(widest))
        }
        // `map` may apply any of the others to each item.
        "map" if arguments.len() < 2 => subject.len().unwrap_or_default().saturating_mul(argument_size),
        "indent" | "tojson" | "batch" | "slice" | "map" => {
            let width = arguments.iter().map(largest_number).max().unwrap_or_default().saturating_add(argument_size);
            let places = if operation == "tojson" { subject_size / VALUE_SIZE } else { subject_size };
            places.saturating_mul(width / 8)
        }
        _ => 0,
    }
}

/// Of a number, or of keyword arguments.
fn largest_number(value: &Value) -> usize {
    let pairs = value.as_object().and_then(|object| object.try_iter_pairs());
    let numbers = pairs.into_iter().flatten().map(|pair| pair.1).chain([value.clone()]);
    numbers.filter_map(|number| number.as_usize()).max().unwrap_or_default()
}

struct Size {
    bytes: usize,
    /// A namespace inside another could form a cycle, or a chain that is too long to drop.
    refuses_namespace: bool,
}

impl Size {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        self.bytes += VALUE_SIZE + value.as_str().map_or(0, str::len);
        if self.bytes > MAX_SIZE {
            return Err(too_large());
        }
        let Some(object) = value.as_object() else { return Ok(()) };
        if depth > MAX_DEPTH {
            return Err(refusal(format!("it nests a value more than {MAX_DEPTH} deep")));
        }
        if self.refuses_namespace && object.type_name().ends_with("Namespace") {
            return Err(refusal("it stores a namespace in a namespace".to_owned()));
        }
        for (key, item) in object.try_iter_pairs().into_iter().flatten() {
            self.bytes += key.as_str().map_or(0, str::len);
            self.add(&item, depth + 1)?;
        }
        Ok(())
    }
}

fn too_large() -> Error {
    refusal(format!("it builds more than {MAX_SIZE} bytes"))
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}
