//! How to bind the rows of a caller's buffer.

use maskwright_backend_wgsl::layout::format;
use maskwright_backend_wgsl::{Error, Rows, Window};
use wasm_bindgen::prelude::*;

use crate::refusal::Refusal;

/// The start, the size, the stride and the format of a [`Window`], and then how far to move its two bindings.
#[wasm_bindgen]
pub fn window_on(
    name: &str,
    format: &str,
    offset: u32,
    stride: Option<u32>,
    shape: &[u32],
    bytes: f64,
    binding_bytes: f64,
) -> Result<Vec<f64>, Refusal> {
    let format = match format {
        "f32" => format::F32,
        "f16" => format::F16,
        "bf16" => format::BF16,
        _ => return Err(Refusal::new("RangeError", r#"the format must be "f32", "f16" or "bf16""#)),
    };
    let (rows, most) = (Rows { format, offset: offset.into(), stride: stride.map(u64::from) }, binding_bytes as u64);
    match rows.window(name, [shape[0], shape[1]], bytes as u64, most) {
        Ok((Window { start, size, layout: [stride, format] }, [view, moved])) => {
            Ok(vec![start as f64, size as f64, stride.into(), format.into(), view.into(), moved.into()])
        }
        Err(Error::Argument(problem)) => Err(Refusal::new("RangeError", problem)),
        Err(_) => {
            Err(Refusal::new("pastLimit", format!("the rows of {name} span more than the {most} bytes of a binding")))
        }
    }
}

#[wasm_bindgen]
pub fn views(stride: u32, format: u32) -> Vec<u32> {
    Window { start: 0, size: 0, layout: [stride, format] }.views()
}
