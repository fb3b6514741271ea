//! Compiles every constraint in `grammars/`.

use maskwright::{Build, JsonSchemaOptions, Whitespace};

fn main() {
    Build::new().path("grammars").json_schema(JsonSchemaOptions::new().whitespace(Whitespace::Spaced)).run();
}
