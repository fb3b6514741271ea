//! Options by name, so that new ones need no new layout.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use maskwright::{
    Cancellation, Compiler, Constraint, Declaration, JsonSchemaOptions, LarkOptions, Limits, MatcherOptions,
    Options as _,
};

use crate::arguments::{required, source, string};
use crate::status::{Failure, Status, bad_argument, create, guard};

/// Options and limits. Every function that takes them also takes null, for the defaults.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) json_schema: JsonSchemaOptions,
    pub(crate) lark: LarkOptions,
    pub(crate) limits: Limits,
    documents: Vec<(String, String)>,
    pub(crate) strings: Vec<(String, Constraint)>,
    cancellation: Cancellation,
    /// Has the limits, and holds the cache, which is that of all compilers until `cache_bytes` is set.
    compiler: Compiler,
}

impl Options {
    pub(crate) fn limits_of(options: Option<&Self>) -> Limits {
        options.map(|options| options.limits).unwrap_or_default()
    }

    pub(crate) fn compile(&self, constraint: Constraint) -> Result<maskwright::Grammar, Failure> {
        let constraint = self.documents.iter().fold(constraint, |whole, (name, text)| whole.document(name, text));
        Ok(self.compiler().compile(&constraint)?)
    }

    pub(crate) fn compiler(&self) -> Compiler {
        self.compiler.clone().cancellation(self.cancellation.clone())
    }

    pub(crate) fn for_matcher(&self) -> MatcherOptions {
        MatcherOptions::new().limits(self.limits).cancellation(self.cancellation.clone())
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        let is_among = |declared: &[Declaration]| declared.iter().any(|option| option.name == name);
        if is_among(Limits::DECLARED) {
            self.limits.set(name, value).map_err(bad_argument)?;
            self.compiler = self.compiler.clone().limits(self.limits);
            Ok(())
        } else if is_among(LarkOptions::DECLARED) {
            self.lark.set(name, value).map_err(bad_argument)
        } else {
            self.json_schema.set(name, value).map_err(bad_argument)
        }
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
