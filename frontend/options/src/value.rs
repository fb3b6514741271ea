//! The types that an option can have, and their values as text.

/// What an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// `true` or `false`.
    Flag,
    /// A whole number.
    Number,
    /// Any text.
    Text,
    /// One of these names.
    Names(&'static [&'static str]),
}

/// The type of an option.
pub trait Value: Sized {
    /// What it takes.
    const KIND: ValueKind;

    /// The value that `text` spells, or why there is none.
    fn read(text: &str) -> Result<Self, String>;

    /// What [`read`](Self::read) takes back, or `None` for an option that is not set.
    fn write(&self) -> Option<String>;
}

/// Makes an option's type of one that has `FromStr` and `Display`.
#[macro_export]
macro_rules! value_as_text {
    ($type:ty, $kind:expr) => {
        impl $crate::Value for $type {
            const KIND: $crate::ValueKind = $kind;

            fn read(text: &str) -> Result<Self, String> {
                text.parse::<Self>().map_err(|error| error.to_string())
            }

            fn write(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    };
}

value_as_text!(bool, ValueKind::Flag);
value_as_text!(u32, ValueKind::Number);
value_as_text!(u64, ValueKind::Number);
value_as_text!(usize, ValueKind::Number);
value_as_text!(String, ValueKind::Text);

impl<T: Value> Value for Option<T> {
    const KIND: ValueKind = T::KIND;

    fn read(text: &str) -> Result<Self, String> {
        T::read(text).map(Some)
    }

    fn write(&self) -> Option<String> {
        self.as_ref()?.write()
    }
}

/// A text that names none of an option's values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{option}` is one of {}, not {given:?}", names.join(", "))]
pub struct UnknownValue {
    option: &'static str,
    names: &'static [&'static str],
    given: String,
}

impl UnknownValue {
    #[doc(hidden)]
    pub fn new(option: &'static str, names: &'static [&'static str], given: &str) -> Self {
        Self { option, names, given: given.to_owned() }
    }
}

/// Defines an enum whose values have names. Files, flags and bindings all use those names.
#[macro_export]
macro_rules! named_values {
    ($(#[$meta:meta])* $type:ident as $option:literal { $($(#[$doc:meta])* $value:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$doc])* $value,)+
        }

        impl $type {
            /// The names that [`FromStr`](std::str::FromStr) takes and [`Display`](std::fmt::Display) gives.
            pub const NAMES: &[&str] = &[$($name),+];
        }

        impl std::str::FromStr for $type {
            type Err = $crate::UnknownValue;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                match name {
                    $($name => Ok(Self::$value),)+
                    _ => Err($crate::UnknownValue::new($option, Self::NAMES, name)),
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self { $(Self::$value => $name,)+ })
            }
        }

        $crate::value_as_text!($type, $crate::ValueKind::Names(Self::NAMES));
    };
}
