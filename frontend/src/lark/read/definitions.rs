//! The rules and terminals of a grammar, after `%import`, `%override` and `%extend`.
//!
//! As in Lark, what a file defines but is not asked for gets the file's name before its own: `common__DIGIT`.

use std::ops::Range;

use foldhash::HashMap;
use maskwright_ir::{Budget, walk};

use super::reader;
use super::syntax::{Action, Definition, Expression, Id, Span, Statement, Syntax, is_terminal};
use crate::suggest::closest;
use crate::{Diagnostic, Kind, Library};

const COMMON: &str = include_str!("common.lark");
/// The terminals of `common` that lean on lazy repeats, as llguidance has them.
const COMMON_OF_LLGUIDANCE: &str = r#"
%override ESCAPED_STRING: /"([^"\\]|\\.)*"/
%override C_COMMENT: "/*" ~/(?s:.*\*\/.*)/ "*/"
"#;
const UNICODE: &str = include_str!("unicode.lark");
/// Each level of imports takes call stack.
const MAX_IMPORT_DEPTH: usize = 32;

type Names = HashMap<String, Definition>;

#[derive(Default)]
pub(in crate::lark) struct Definitions {
    pub syntax: Syntax,
    pub names: Names,
    /// The names that Lark keeps, in its order: those of imports first, and of these only what is asked for or used.
    pub order: Vec<String>,
    /// The body that each name inside a terminal stands for. An importer's `%override` does not reach these.
    pub bindings: HashMap<Id, Id>,
    /// The bodies of `%ignore`.
    pub ignored: Vec<Id>,
    /// The JSON of each `%llguidance`.
    pub settings: Vec<(String, Span)>,
    /// Why a name that was imported has no definition.
    failed_imports: HashMap<String, Diagnostic>,
}

/// The definitions of one file.
#[derive(Default)]
struct File {
    names: Names,
    order: Vec<String>,
}

impl Definitions {
    pub fn load(source: &str, is_llguidance: bool, library: &Library, budget: &Budget) -> Result<Self, Diagnostic> {
        let definitions = Self { syntax: Syntax { is_llguidance, ..Syntax::default() }, ..Self::default() };
        let mut loader = Loader { definitions, library, budget, open_files: Vec::new(), bytes: 0 };
        let File { names, order } = loader.file(source, None, &str::to_owned)?;
        Ok(Self { names, order, ..loader.definitions })
    }

    /// The error for the use of `name` at `id`.
    pub fn undefined(&self, name: &str, id: Id) -> Diagnostic {
        self.undefined_among(&self.names, name, id)
    }

    fn undefined_among(&self, names: &Names, name: &str, id: Id) -> Diagnostic {
        if let Some(failure) = self.failed_imports.get(name) {
            return failure.clone();
        }
        let kind = if is_terminal(name) { "terminal" } else { "rule" };
        let help = match closest(name, names.keys().map(String::as_str)) {
            _ if COMMON.contains(&format!("\n{name}:")) => format!("add `%import common.{name}`"),
            Some(other) => format!("did you mean `{other}`?"),
            None => format!("define it, or write \"{name}\" in quotes for the text itself"),
        };
        self.syntax.invalid(format!("the {kind} `{name}` is not defined"), self.syntax.span(id)).with_help(help)
    }
}

/// All that one file asks of another.
struct Import {
    is_relative: bool,
    path: Vec<String>,
    aliases: Vec<(String, String, Span)>,
}

struct Loader<'a> {
    definitions: Definitions,
    library: &'a Library,
    budget: &'a Budget,
    open_files: Vec<String>,
    bytes: usize,
}

impl Loader<'_> {
    fn file(&mut self, text: &str, path: Option<&str>, rename: &dyn Fn(&str) -> String) -> Result<File, Diagnostic> {
        self.bytes += text.len();
        self.budget.check_source(self.bytes)?;
        let statements = reader::read(&mut self.definitions.syntax, text, path, rename, self.budget)?;
        let mut file = File::default();
        for import in self.imports(&statements)? {
            self.import(&import, path, rename, &mut file)?;
        }

        let mut bodies = Vec::new();
        for statement in statements {
            match statement {
                Statement::Definition { action, name, definition } => {
                    bodies.push((definition.parts.clone(), is_terminal(&name), definition.parameters.clone()));
                    let span = definition.span.clone();
                    self.define(&mut file, action, name, definition, &span)?;
                }
                Statement::Ignore { parts } if path.is_none() => {
                    self.definitions.ignored.push(parts.end - 1);
                    bodies.push((parts, true, Vec::new()));
                }
                Statement::Settings(json, span) => self.definitions.settings.push((json, span)),
                _ => {}
            }
        }
        for (parts, in_terminal, parameters) in bodies {
            if in_terminal || path.is_none() {
                self.check_names(parts, in_terminal, &parameters, &file.names)?;
            }
        }
        Ok(file)
    }

    /// Gathers the imports by file, since Lark reads each file once.
    fn imports(&self, statements: &[Statement]) -> Result<Vec<Import>, Diagnostic> {
        let mut imports: Vec<Import> = Vec::new();
        for statement in statements {
            let Statement::Import { is_relative, path, names, span } = statement else { continue };
            self.budget.spend(imports.len())?;
            let index = imports.iter().position(|import| import.path == *path).unwrap_or_else(|| {
                imports.push(Import { is_relative: *is_relative, path: path.clone(), aliases: Vec::new() });
                imports.len() - 1
            });
            imports[index]
                .aliases
                .extend(names.iter().map(|(name, alias)| (name.clone(), alias.clone(), span.clone())));
        }
        Ok(imports)
    }

    fn import(
        &mut self,
        import: &Import,
        importer: Option<&str>,
        outer_rename: &dyn Fn(&str) -> String,
        file: &mut File,
    ) -> Result<(), Diagnostic> {
        let span = &import.aliases[0].2;
        let folder = importer.filter(|_| import.is_relative).and_then(|path| path.rsplit_once('/'));
        let path = folder.map_or(String::new(), |(folder, _)| format!("{folder}/")) + &import.path.join("/") + ".lark";
        let text = self.find(&path, import).map_err(|error| self.definitions.syntax.place(error, span))?;

        let prefix = import.path.join("__");
        let aliases: HashMap<&str, &str> = import.aliases.iter().map(|(name, alias, _)| (&**name, &**alias)).collect();
        let rename = |name: &str| match (aliases.get(name), name.strip_prefix('_')) {
            (Some(alias), _) => outer_rename(alias),
            (None, Some(rest)) => outer_rename(&format!("_{prefix}__{rest}")),
            (None, None) => outer_rename(&format!("{prefix}__{name}")),
        };
        self.open_files.push(path.clone());
        let File { names: imported, order } = self.file(&text, Some(&path), &rename)?;
        self.open_files.pop();

        // Lark minds a missing name only once it is used.
        for (name, _, span) in import.aliases.iter().filter(|(name, ..)| !imported.contains_key(&rename(name))) {
            self.budget.spend(100 * imported.len())?;
            let mut error = self.definitions.syntax.invalid(format!("`{path}` does not define `{name}`"), span);
            let own_names = imported.keys().filter_map(|name| name.rsplit("__").next());
            error.help = closest(name, own_names).map(|other| format!("did you mean `{other}`?"));
            self.definitions.failed_imports.insert(rename(name), error);
        }
        let asked: Vec<String> = import.aliases.iter().map(|(name, ..)| rename(name)).collect();
        for index in self.used_names(&imported, &order, &asked) {
            let name = &order[index as usize];
            self.define(file, Action::Define, name.clone(), imported[name].clone(), span)?;
        }
        Ok(())
    }

    /// The places in `order` of the names that were `asked` for, and of those that their rules lead to, sorted. A terminal
    /// has its parts bound already.
    fn used_names(&self, names: &Names, order: &[String], asked: &[String]) -> Vec<u32> {
        let syntax = &self.definitions.syntax;
        let index_of: HashMap<&String, u32> = order.iter().zip(0..).collect();
        let inner = |id: u32| {
            let inner: Vec<Id> = match syntax[id as Id] {
                Expression::Template { name, .. } => {
                    (name..id as Id).filter(|&part| matches!(syntax[part], Expression::Name(_))).collect()
                }
                Expression::Lexeme { body, suffix, .. } => suffix.into_iter().chain([body]).collect(),
                _ => syntax.parts(id as Id).to_vec(),
            };
            inner.into_iter().map(|part| part as u32)
        };
        let uses = |index: u32| {
            let name = order.get(index as usize);
            let body = name.filter(|name| !is_terminal(name)).map(|name| names[name].body() as u32);
            let parts = body.into_iter().flat_map(|body| walk::sparse_post_order(body, inner));
            let used = parts.filter_map(|id| match &syntax[id as Id] {
                Expression::Name(name) | Expression::Applied(name, _) => Some(name),
                _ => None,
            });
            used.chain(asked.iter().filter(move |_| name.is_none())).filter_map(|name| index_of.get(name).copied())
        };
        let mut reached = walk::breadth_first(order.len() + 1, order.len() as u32, uses).split_off(1);
        reached.sort_unstable();
        reached
    }

    fn find(&self, path: &str, import: &Import) -> Result<String, Diagnostic> {
        if self.open_files.iter().any(|open| open == path) {
            return Err(Diagnostic::new(Kind::Invalid, format!("`{path}` imports itself")));
        }
        if self.open_files.len() >= MAX_IMPORT_DEPTH {
            return Err(Diagnostic::new(
                Kind::Unsupported,
                format!("imports nest deeper than {MAX_IMPORT_DEPTH} files"),
            ));
        }
        match (self.library.given.get(path), path) {
            (Some(text), _) => return Ok(text.to_string()),
            _ if import.is_relative => {}
            (_, "common.lark") if self.definitions.syntax.is_llguidance => {
                return Ok([COMMON, COMMON_OF_LLGUIDANCE].concat());
            }
            (_, "common.lark") => return Ok(COMMON.into()),
            (_, "unicode.lark") => return Ok(UNICODE.into()),
            _ => {}
        }
        let found = self.library.resolve(path).unwrap_or(Err("it is not among the documents".into()));
        found.map(|text| text.to_string()).map_err(|cause| {
            let help = match path {
                "python.lark" | "lark.lark" if !import.is_relative => format!(
                    "it comes with Lark, in the folder `grammars` of its package: copy it beside the grammar's file, \
                    or pass `imports={{\"{path}\": pkgutil.get_data(\"lark\", \"grammars/{path}\").decode()}}`"
                ),
                _ => "`common` and `unicode` are built in; pass any other file as a document of the grammar".into(),
            };
            Diagnostic::new(Kind::Invalid, format!("cannot import `{path}`: {cause}")).with_help(help)
        })
    }

    fn define(
        &mut self,
        file: &mut File,
        action: Action,
        name: String,
        definition: Definition,
        span: &Span,
    ) -> Result<(), Diagnostic> {
        let syntax = &mut self.definitions.syntax;
        match (action, file.names.get(&name)) {
            (Action::Define, None) => {
                file.order.push(name.clone());
                file.names.insert(name, definition);
            }
            (Action::Override, Some(_)) => drop(file.names.insert(name, definition)),
            (Action::Define, Some(_)) => {
                let help = "`%override` replaces a definition, and `%extend` adds alternatives to it";
                return Err(syntax.invalid(format!("`{name}` is defined twice"), span).with_help(help));
            }
            (_, None) => {
                return Err(syntax.invalid(format!("`{name}` has no earlier definition to change"), span));
            }
            (Action::Extend, Some(known)) if known.parameters != definition.parameters => {
                return Err(syntax.invalid(format!("`{name}` is extended with other parameters than its own"), span));
            }
            (Action::Extend, Some(known)) => {
                let Expression::Choice(alternatives) = &mut syntax.expressions[known.body()].0 else {
                    return Err(syntax.invalid(format!("`{name}` is only declared, so it cannot be extended"), span));
                };
                self.budget.spend(alternatives.len() / 8)?;
                alternatives.insert(0, definition.body());
            }
        }
        Ok(())
    }

    /// Checks that the names in one body are defined, and binds those of a terminal.
    fn check_names(
        &mut self,
        parts: Range<Id>,
        in_terminal: bool,
        parameters: &[String],
        names: &Names,
    ) -> Result<(), Diagnostic> {
        let definitions = &mut self.definitions;
        self.budget.spend((parts.len() + parameters.len()) * parameters.len())?;
        for (index, parameter) in parameters.iter().enumerate() {
            if names.contains_key(parameter) || parameters[..index].contains(parameter) {
                let message = format!("the parameter `{parameter}` has the name of a rule or of another parameter");
                return Err(definitions.syntax.invalid(message, definitions.syntax.span(parts.end - 1)));
            }
        }
        for id in parts {
            let Expression::Name(name) = &definitions.syntax[id] else { continue };
            if in_terminal && !is_terminal(name) {
                let error = definitions
                    .syntax
                    .invalid(format!("a terminal cannot use the rule `{name}`"), definitions.syntax.span(id));
                return Err(error.with_help("give both names the same case: upper for terminals, lower for rules"));
            }
            match names.get(name) {
                Some(definition) if in_terminal => drop(definitions.bindings.insert(id, definition.body())),
                None if !parameters.contains(name) => return Err(definitions.undefined_among(names, name, id)),
                _ => {}
            }
        }
        Ok(())
    }
}
