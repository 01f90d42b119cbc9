//! What people have said of a run's outputs, through ratings and corrections.

mod corrections;
mod lapsed;
mod ledger;
mod votes;

pub use self::corrections::CorrectionsSummary;
pub(crate) use self::lapsed::lapsed_failures;
pub(crate) use self::ledger::{Entry, Ledger, Place, Side, exhibit_number};
pub(crate) use self::votes::People;
