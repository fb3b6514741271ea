//! Limits on the number of tokens, within which the masks close the text.
//!
//! | Word | Meaning |
//! |---|---|
//! | plan | Tokens that finish a rule. |
//! | floor | The length of the best plan known. Some token always lowers it, so a text whose floor fits ends in time. |
//! | reserve | The floor, the dearest way through the closed choices still owed, and a share for each open text. |
//! | rank | The bytes of that dearest way. What is owed lowers it, and open text and optional parts do not. |
//! | exit | The first token of the plan for the whole text. |
//! | script | A whole output in fewer tokens than the floor, since its tokens run across the ends of rules. |
//!
//! [`Allowance::admits`] is the one rule, for a matcher and for a row of the GPU. The files build on each other in this
//! order:
//!
//! | Files | Job |
//! |---|---|
//! | `price`, `way`, `plans` | The words above as types. |
//! | `distances`, `nesting`, `peaks` | Bounds in bytes. Far from the limit nothing else is computed. |
//! | `sheet`, `heading`, `search`, `openness`, `reserve`, `flagged`, `costs` | What each state needs in tokens. |
//! | `parts`, `ceiling`, `stack`, `terms` | What a whole machine needs. |
//! | `narrow`, `script`, `steering` | The masks of one matcher. |

mod ceiling;
mod costs;
mod distances;
mod flagged;
mod heading;
mod narrow;
mod nesting;
mod openness;
mod parts;
mod peaks;
mod plans;
mod price;
mod reserve;
mod script;
mod search;
mod sheet;
mod stack;
mod steering;
pub mod terms;
mod way;

pub use self::costs::Costs;
pub use self::heading::{Heading, Signpost};
pub use self::plans::{Link, Piece, PlanId};
pub use self::price::{Allowance, ENDLESS, Need, Price, Shares};
pub use self::script::whole_script;
pub use self::sheet::{Finish, Openness};
pub use self::steering::Steering;
pub(crate) use self::steering::TokenLimit;
pub use self::terms::{Refusal, TooFewTokens};
pub use self::way::Way;
