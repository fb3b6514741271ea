//! Options by name, so that new ones need no new layout.

use std::ffi::c_char;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::str::FromStr;

use maskwright::{Cancellation, Compiler, Constraint, JsonSchemaOptions, LarkOptions, Limits};

use crate::arguments::{required, source, string};
use crate::status::{Failure, Status, bad_argument, create, guard};

/// Options and limits. Every function that takes them also takes null, for the defaults.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) json_schema: JsonSchemaOptions,
    pub(crate) lark: LarkOptions,
    pub(crate) limits: Limits,
    documents: Vec<(String, String)>,
    cancellation: Cancellation,
}

impl Options {
    pub(crate) fn limits_of(options: Option<&Self>) -> Limits {
        options.map(|options| options.limits).unwrap_or_default()
    }

    pub(crate) fn compile(&self, constraint: Constraint) -> Result<maskwright::Grammar, Failure> {
        let constraint = self.documents.iter().fold(constraint, |whole, (name, text)| whole.document(name, text));
        Ok(Compiler::new().limits(self.limits).cancellation(self.cancellation.clone()).compile(&constraint)?)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        let (json, lark, limits, given) =
            (self.json_schema.clone(), self.lark.clone(), self.limits, Given(name, value));
        match name {
            "whitespace" => self.json_schema = json.whitespace(given.parse()?),
            "max_whitespace" => self.json_schema = json.max_whitespace(given.parse()?),
            "key_order" => self.json_schema = json.key_order(given.parse()?),
            "extra_keys" => self.json_schema = json.extra_keys(given.parse()?),
            "formats" => self.json_schema = json.formats(given.parse()?),
            "draft" => self.json_schema = json.draft(given.parse()?),
            "strict" => self.json_schema = json.strict(given.parse()?),
            "exact" => self.json_schema = json.exact(given.parse()?),
            "max_string_length" => self.json_schema = json.max_string_length(given.parse()?),
            "max_array_items" => self.json_schema = json.max_array_items(given.parse()?),
            "max_depth" => self.json_schema = json.max_depth(given.parse()?),
            "lexer" => self.lark = lark.lexer(given.parse()?),
            "start" => self.lark = lark.start(value),
            "max_ignored" => self.lark = lark.max_ignored(given.parse()?),
            "source_bytes" => self.limits = limits.source_bytes(given.parse()?),
            "nesting" => self.limits = limits.nesting(given.parse()?),
            "states" => self.limits = limits.states(given.parse()?),
            "work" => self.limits = limits.work(given.parse()?),
            "memo_bytes" => self.limits = limits.memo_bytes(given.parse()?),
            "threads" => self.limits = limits.threads(given.parse()?),
            _ => return Err(bad_argument(format!("there is no option `{name}`"))),
        }
        Ok(())
    }
}

/// An option's name and value.
struct Given<'a>(&'a str, &'a str);

impl Given<'_> {
    fn parse<T: FromStr<Err: Display>>(&self) -> Result<T, Failure> {
        self.1.parse().map_err(|cause| bad_argument(format!("{}={}: {cause}", self.0, self.1)))
    }
}

/// Makes the default options.
#[unsafe(no_mangle)]
pub extern "C" fn mw_options_new(out: Option<&mut MaybeUninit<*mut Options>>) -> Status {
    create(out, || Ok(Options::default()))
}

/// Sets an option or a limit by its name in Python, such as "whitespace" to "compact", "strict" to "true", or
/// "source_bytes" to "65536".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_options_set(
    options: Option<&mut Options>,
    name: *const c_char,
    value: *const c_char,
) -> Status {
    // SAFETY: the caller promises the strings.
    guard(|| unsafe { required(options, "options")?.set(string(name, "name")?, string(value, "value")?) })
}

/// Adds the text of a document that `$ref` or `%import` names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_options_add_document(
    options: Option<&mut Options>,
    name: *const c_char,
    text: *const c_char,
    length: usize,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises the string and the bytes.
        let document = unsafe { (string(name, "name")?.to_owned(), source(text, length, "text")?) };
        required(options, "options")?.documents.push(document);
        Ok(())
    })
}

/// Ends every compile under these options, now and later, with MW_STATUS_CANCELLED. Any thread may call it.
#[unsafe(no_mangle)]
pub extern "C" fn mw_options_cancel(options: Option<&Options>) {
    options.inspect(|options| options.cancellation.cancel());
}

/// Frees options, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn mw_options_free(options: Option<Box<Options>>) {
    drop(options);
}
