//! The C interface. `include/maskwright.h` is generated from it.
#![allow(unsafe_code, reason = "a foreign boundary")]
#![allow(clippy::missing_safety_doc, reason = "the top of the header states the rules for all pointers, once")]

mod arguments;
mod compose;
mod grammar;
mod logits;
mod matcher;
mod options;
mod status;
mod tools;
mod vocabulary;
mod workers;

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn the_header_is_up_to_date() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(root));
        let mut generated = Vec::new();
        builder.with_src(root.join("src/lib.rs")).generate().unwrap().write(&mut generated);
        let path = root.join("include/maskwright.h");
        if std::env::var_os("MASKWRIGHT_UPDATE_HEADER").is_some() {
            std::fs::write(&path, &generated).unwrap();
        }
        let is_current = maskwright::read_text(path).unwrap() == maskwright::decode_text(&generated).unwrap();
        assert!(is_current, "run `MASKWRIGHT_UPDATE_HEADER=1 cargo test -p maskwright-c`");
    }
}
