//! Writes the JavaScript glue of a WebAssembly file, and names its functions by the order in which they compress best:
//! `maskwright-glue FILE FOLDER`.

mod order;

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;
use wasmparser::{Parser, Payload};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: maskwright-glue FILE FOLDER".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(file).out_name("maskwright").web(true)?.typescript(true).omit_default_module_path(true);
    // `lib/instance.ts` starts afresh after a trap.
    bindgen.reset_state_function(true).remove_producers_section(true).demangle(false);
    let mut output = bindgen.generate_output()?;

    let bytes = std::fs::read(file)?;
    let code = Parser::new(0).parse_all(&bytes).find_map(|payload| match payload {
        Ok(Payload::CodeSectionStart { range, .. }) => Some(&bytes[range]),
        _ => None,
    });
    let code = code.ok_or("the file has no code")?;
    let functions = &mut output.wasm_mut().funcs;
    let (ids, bodies): (Vec<_>, Vec<_>) =
        functions.iter_local().filter_map(|(id, local)| Some((id, &code[local.original_range.clone()?]))).unzip();
    for (rank, index) in order::alike_together(&bodies).into_iter().enumerate() {
        let name = functions.get_mut(ids[index]).name.get_or_insert_default();
        name.insert_str(0, &format!("{rank:06} "));
    }
    Ok(output.emit(folder)?)
}
