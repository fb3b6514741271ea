//! What can go wrong on a device.

use crate::twin::Unfit;

/// Why a call on a device failed. The public crate words these for users.
#[derive(Debug)]
pub enum Error {
    /// No adapter gave a device, for this reason.
    NoAdapter(String),
    /// The device no longer works.
    DeviceLost,
    /// naga refuses the shader, or finds that the host disagrees with it, as this says.
    Shader(String),
    /// Something is larger than the device allows.
    PastLimit {
        /// What it is, with its unit.
        what: &'static str,
        /// Its size.
        needed: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// The grammars in use leave no room for one of this many bytes.
    GrammarsFull(u64),
    /// The caller passed something that does not suit the batch, as this says.
    Argument(String),
    /// The grammar cannot run in a state of fixed size.
    Unfit(Unfit),
}

impl From<Unfit> for Error {
    fn from(unfit: Unfit) -> Self {
        Self::Unfit(unfit)
    }
}

pub(crate) fn check_limit(what: &'static str, needed: u64, limit: impl Into<u64>) -> Result<(), Error> {
    let limit = limit.into();
    if needed > limit { Err(Error::PastLimit { what, needed, limit }) } else { Ok(()) }
}
