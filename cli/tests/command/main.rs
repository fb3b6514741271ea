//! The command, run as a user runs it.

mod files;
mod model;
#[path = "../../../model/tests/model/tiny.rs"]
mod tiny;
mod tools;
mod words;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A folder to work in, with a copy of the examples.
struct Folder(TempDir);

#[derive(Debug, PartialEq)]
struct Outcome {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples")).unwrap();
        for example in examples.map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            fs::copy(example.path(), folder.path().join(example.file_name())).unwrap();
        }
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_maskwright"));
        command.args(arguments.split_whitespace()).current_dir(self.path()).stdin(Stdio::null());
        command
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.run_on(arguments, "")
    }

    fn run_on(&self, arguments: &str, input: &str) -> Outcome {
        self.write("input", input);
        let output =
            self.command(arguments).stdin(fs::File::open(self.path().join("input")).unwrap()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), output: text(output.stdout), errors: text(output.stderr) }
    }
}

impl Outcome {
    /// Asserts the exit status, and returns standard output.
    #[track_caller]
    fn exits(&self, status: i32) -> &str {
        assert_eq!(self.status, status, "{self:#?}");
        &self.output
    }

    #[track_caller]
    fn refuses(&self, cause: &str) {
        assert!(self.exits(2).is_empty() && self.errors.contains(cause), "{self:#?}");
    }
}
