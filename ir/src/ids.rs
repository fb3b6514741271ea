//! Each kind of index is its own 32-bit type.

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id at `index`. [`Limits`](crate::Limits) keep every index within 32 bits.
            #[inline]
            pub fn new(index: usize) -> Self {
                debug_assert!(u32::try_from(index).is_ok());
                Self(index as u32)
            }

            /// The position in a side table.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id!(
    /// A rule of a module.
    RuleId
);
id!(
    /// A state of one automaton.
    StateId
);
id!(
    /// An effect of a module. Equal effects have equal ids.
    EffectId
);
id!(
    /// A set of first bytes that restricts a call. Equal sets have equal ids.
    FilterId
);

impl StateId {
    /// Where every automaton begins.
    pub const START: Self = Self(0);
}
