//! A flag for each option that the library declares.

use std::marker::PhantomData;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use maskwright::{Declaration, JsonSchemaOptions, LarkOptions, Limits, OptionError, Options, ValueKind};

/// Which defaults the options have.
#[derive(Clone, Copy)]
pub enum Purpose {
    Standard,
    Generation,
}

/// A set of options that has a section in the help.
pub trait Section: Options {
    const HEADING: &str;
    const FOR_GENERATION: fn() -> Self;
    /// What each flag begins with.
    const PREFIX: &str = "";
    /// The options that have no flag.
    const LEFT_OUT: &[&str] = &[];

    fn flagged() -> impl Iterator<Item = &'static Declaration> {
        Self::DECLARED.iter().filter(|option| !Self::LEFT_OUT.contains(&option.name))
    }

    fn flag_of(option: &Declaration) -> String {
        format!("{}{}", Self::PREFIX, option.name.replace('_', "-"))
    }
}

impl Section for JsonSchemaOptions {
    const HEADING: &str = "JSON Schema";
    const FOR_GENERATION: fn() -> Self = Self::for_generation;
}

impl Section for LarkOptions {
    const HEADING: &str = "Lark";
    const FOR_GENERATION: fn() -> Self = Self::for_generation;
}

impl Section for Limits {
    const HEADING: &str = "Limits";
    const FOR_GENERATION: fn() -> Self = Self::new;
    const PREFIX: &str = "limit-";
    // These bound what outlives a compile.
    const LEFT_OUT: &[&str] = &["cache_bytes", "memo_bytes", "step_work", "threads"];
}

/// The flags that were given for the options `T`.
pub struct OptionFlags<T> {
    given: Vec<(&'static str, String)>,
    options: PhantomData<T>,
}

impl<T: Section> OptionFlags<T> {
    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }

    pub fn options(&self, purpose: Purpose) -> Result<T, OptionError> {
        let mut options = match purpose {
            Purpose::Standard => T::default(),
            Purpose::Generation => T::FOR_GENERATION(),
        };
        self.given.iter().try_for_each(|(name, value)| options.set(name, value))?;
        Ok(options)
    }

    fn flag(option: &Declaration) -> Arg {
        let flag = Arg::new(T::flag_of(option)).long(T::flag_of(option)).help_heading(T::HEADING);
        let help = option.help.trim_end_matches('.');
        if option.kind == ValueKind::Flag {
            return flag.action(ArgAction::Set).num_args(0).default_missing_value("true").help(help);
        }
        let defaults = match (T::default().get(option.name), T::FOR_GENERATION().get(option.name)) {
            (standard, Some(generating)) if standard.as_ref() != Some(&generating) => {
                format!(" [default: {}; {generating} when generating]", standard.as_deref().unwrap_or("not set"))
            }
            (standard, _) => standard.map_or_else(String::new, |value| format!(" [default: {value}]")),
        };
        let flag = flag.value_name(option.unit.to_uppercase()).help(format!("{help}{defaults}"));
        match option.kind {
            ValueKind::Names(names) => flag.value_parser(names.to_vec()),
            _ => flag,
        }
    }
}

impl<T: Section> Args for OptionFlags<T> {
    fn augment_args(command: Command) -> Command {
        command.args(T::flagged().map(Self::flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Section> FromArgMatches for OptionFlags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &Declaration| Some((option.name, matches.get_one::<String>(&T::flag_of(option))?.clone()));
        Ok(Self { given: T::flagged().filter_map(given).collect(), options: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
