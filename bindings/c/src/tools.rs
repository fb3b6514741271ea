//! Tool calls.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use maskwright::{ChatTemplate, CompileError, ToolOptions};

use crate::arguments::{hand_back, items, required, source, string, utf8};
use crate::grammar::Grammar;
use crate::options::Options;
use crate::status::{Failure, Status, bad_argument, create, guard};

/// Some tools, as one model calls them: the grammar of its replies, and their parser.
pub struct Tools(maskwright::Tools);

/// Learns from a chat template how its model calls the tools of `definitions`, a JSON list. `settings` is null, or a
/// terminated JSON object with any of "end_tokens", "choice", "parallel", "any_order", "max_reasoning_tokens" and
/// "template_arguments".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_tools_new(
    definitions: *const c_char,
    definitions_length: usize,
    chat_template: *const c_char,
    chat_template_length: usize,
    settings: *const c_char,
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Tools>>,
) -> Status {
    create(out, || {
        // SAFETY: the caller promises the bytes and the string.
        let (definitions, template, settings) = unsafe {
            (
                source(definitions, definitions_length, "definitions")?,
                source(chat_template, chat_template_length, "chat_template")?,
                if settings.is_null() { "{}" } else { string(settings, "settings")? },
            )
        };
        let options = options.cloned().unwrap_or_default();
        let settings =
            ToolOptions::from_json(settings).map_err(bad_argument)?.schema_options(options.json_schema.clone());
        let template = ChatTemplate::new(template).map_err(CompileError::from)?;
        Ok(Tools(options.compiler().tools(&definitions, &template, &settings)?))
    })
}

/// Gives the grammar of what may follow the template's generation prompt, up to the end token. The caller frees it.
#[unsafe(no_mangle)]
pub extern "C" fn mw_tools_grammar(tools: Option<&Tools>, out: Option<&mut MaybeUninit<*mut Grammar>>) -> Status {
    create(out, || Ok(Grammar::new(required(tools, "tools")?.0.grammar().clone())))
}

/// Takes a reply apart into a JSON object with "reasoning", "content" and "calls". Writes as much of it as fits in
/// `buffer`, without a terminator, and its whole length in `length`. A text that is no reply is MW_STATUS_REJECTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_tools_parse(
    tools: Option<&Tools>,
    text: *const c_char,
    text_length: usize,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        // SAFETY: the caller promises the bytes.
        let text = utf8(unsafe { items(text.cast(), text_length, "text") }?, "text")?;
        let reply =
            required(tools, "tools")?.0.parse(text).map_err(|error| Failure(Status::Rejected, error.to_string()))?;
        // SAFETY: the caller promises the room.
        unsafe { hand_back(reply.to_json().as_bytes(), buffer.cast(), capacity, length) }
    })
}

/// Frees tools, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn mw_tools_free(tools: Option<Box<Tools>>) {
    drop(tools);
}
