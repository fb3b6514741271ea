//! A set of options as a table that goes by name.

use crate::ValueKind;

/// One option, for programs that take options by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// Such as `max_depth`: the name of its builder method too.
    pub name: &'static str,
    /// What its value stands for, such as `levels`.
    pub unit: &'static str,
    /// What it does.
    pub help: &'static str,
    /// What it takes.
    pub kind: ValueKind,
}

impl Declaration {
    #[doc(hidden)]
    pub const fn new(name: &'static str, unit: &'static str, help: &'static str, kind: ValueKind) -> Self {
        Self { name, unit, help, kind }
    }
}

/// An option that cannot be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// No option has this name.
    #[error("there is no option `{0}`")]
    UnknownName(String),
    /// The option does not take this value.
    #[error("{name}={value}: {cause}")]
    #[non_exhaustive]
    BadValue {
        /// The option.
        name: String,
        /// What it was given.
        value: String,
        /// Why that does not do.
        cause: String,
    },
}

impl OptionError {
    #[doc(hidden)]
    pub fn bad_value(name: &str, value: &str, cause: String) -> Self {
        Self::BadValue { name: name.into(), value: value.into(), cause }
    }
}

/// A set of options that can be read and set by name, with their values as text.
pub trait Options: Default {
    /// Its own options. A set that it holds, as `LarkOptions` holds `JsonSchemaOptions`, has its own table.
    const DECLARED: &[Declaration];

    /// Sets one of [`DECLARED`](Self::DECLARED).
    fn set(&mut self, name: &str, value: &str) -> Result<(), OptionError>;

    /// The value of one of [`DECLARED`](Self::DECLARED), if it has one.
    fn get(&self, name: &str) -> Option<String>;

    /// The name and the value of each option that does not have its default.
    fn changed(&self) -> Vec<(&'static str, String)> {
        let defaults = Self::default();
        let named = Self::DECLARED.iter().filter_map(|option| Some((option.name, self.get(option.name)?)));
        named.filter(|(name, value)| defaults.get(name).as_ref() != Some(value)).collect()
    }
}

/// Defines a set of options. An entry reads `name(the builder's argument): the field's type = its default;`.
///
/// Its doc comment is also the command's help, so it takes no links. Saved files leave defaults out, so a default that
/// was released never changes without a new version of the format.
#[macro_export]
macro_rules! options {
    (
        $(#[$meta:meta])*
        $set:ident {
            $($(#[doc = $help:literal])+ $name:ident($unit:ident: $argument:ty): $type:ty = $default:expr;)+
        }
        $($(#[$inner_meta:meta])* with $inner:ident: $inner_type:ty)?
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[must_use]
        pub struct $set {
            // Public for the frontends, which are another crate.
            $(#[doc(hidden)] pub $name: $type,)+
            $(#[doc(hidden)] pub $inner: $inner_type,)?
        }

        impl Default for $set {
            fn default() -> Self {
                Self { $($name: $default,)+ $($inner: Default::default(),)? }
            }
        }

        impl $set {
            /// The default options.
            pub fn new() -> Self {
                Self::default()
            }

            $($(#[doc = $help])+
            pub fn $name(self, $unit: $argument) -> Self {
                Self { $name: $unit.into(), ..self }
            })+

            $($(#[$inner_meta])*
            pub fn $inner(self, $inner: $inner_type) -> Self {
                Self { $inner, ..self }
            })?
        }

        impl $crate::Options for $set {
            const DECLARED: &[$crate::Declaration] = &[$($crate::Declaration::new(
                stringify!($name),
                stringify!($unit),
                concat!($($help),+).trim_ascii_start(),
                <$type as $crate::Value>::KIND,
            )),+];

            fn set(&mut self, name: &str, value: &str) -> Result<(), $crate::OptionError> {
                let bad_value = |cause| $crate::OptionError::bad_value(name, value, cause);
                match name {
                    $(stringify!($name) => self.$name = $crate::Value::read(value).map_err(bad_value)?,)+
                    _ => return Err($crate::OptionError::UnknownName(name.into())),
                }
                Ok(())
            }

            fn get(&self, name: &str) -> Option<String> {
                match name {
                    $(stringify!($name) => $crate::Value::write(&self.$name),)+
                    _ => None,
                }
            }
        }
    };
}
