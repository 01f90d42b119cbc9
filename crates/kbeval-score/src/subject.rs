//! All that the checks know of one reply.

use crate::EntailmentModel;
use crate::exchange::Exchange;
use crate::reading::Reading;

pub(crate) struct Subject<'a> {
    pub(crate) exchange: Exchange<'a>,
    pub(crate) reading: Reading,
    /// Only a contract with `meaning` has one.
    pub(crate) model: Option<&'a dyn EntailmentModel>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(exchange: Exchange<'a>, model: Option<&'a dyn EntailmentModel>) -> Self {
        Self { reading: Reading::of(&exchange), exchange, model }
    }
}
