//! Compiles every constraint in `grammars/`.

use maskwright::{Build, JsonSchemaOptions, Whitespace};

fn main() {
    Build::new().path("grammars").schema_options(JsonSchemaOptions::new().whitespace(Whitespace::Spaced)).run();
}
