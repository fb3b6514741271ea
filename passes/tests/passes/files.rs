//! Each file under `files/` holds a module, a line `=== after PASS`, and the module as that pass first leaves it.
//!
//! With `MASKWRIGHT_BLESS=1` the second half is rewritten.

use maskwright_ir::{Budget, Module, text};
use maskwright_passes::optimize_observed;

#[test]
fn each_file_shows_what_its_pass_does() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes/files")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()) {
        let file = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let (input, rest) = file.split_once("=== after ").unwrap();
        let (pass, expected) = rest.split_once('\n').unwrap();
        let module = text::parse(input).unwrap_or_else(|error| panic!("{}: {error}", path.display()));

        let mut actual = None;
        let mut observe = |name, module: &Module| {
            if name == pass {
                actual.get_or_insert_with(|| text::print(module));
            }
        };
        optimize_observed(module, &Budget::default(), &mut observe).unwrap();
        let actual = actual.unwrap_or_else(|| panic!("{}: no pass is called `{pass}`", path.display()));

        if std::env::var_os("MASKWRIGHT_BLESS").is_some() {
            std::fs::write(&path, format!("{input}=== after {pass}\n{actual}")).unwrap();
        } else {
            assert!(actual == expected, "{} now gives\n{actual}", path.display());
        }
    }
}
