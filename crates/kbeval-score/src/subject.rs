//! All that the checks know of one reply.

use std::cell::OnceCell;

use kbeval_case::Behavior;

use crate::EntailmentError;
use crate::exchange::Exchange;
use crate::meaning::Scales;
use crate::meaning::behaviors::Chances;
use crate::reading::Reading;

pub(crate) struct Subject<'a> {
    pub(crate) exchange: Exchange<'a>,
    pub(crate) reading: Reading,
    /// Only a contract with `meaning` has them.
    pub(crate) scales: Option<Scales<'a>>,
    chances: OnceCell<Option<Result<Chances, EntailmentError>>>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(exchange: Exchange<'a>, scales: Option<Scales<'a>>) -> Self {
        Self { reading: Reading::of(&exchange), exchange, scales, chances: OnceCell::new() }
    }

    /// What the classifier makes of the reply; `None` where there is none.
    pub(crate) fn chances(&self) -> Option<&Result<Chances, EntailmentError>> {
        self.chances.get_or_init(|| Chances::read(self.scales?.model, &self.exchange).transpose()).as_ref()
    }

    /// The behaviour that a reply shows, once it has failed to show an accepted one.
    ///
    /// A reply that may have answered counts as having done so, since a wrong answer is the graver failure.
    pub(crate) fn shown_instead(&self) -> Option<Behavior> {
        let by_rule = self.reading.detected?;
        let was_read = self.chances.get().is_some() || self.exchange.is_foreign();
        let Some(Some(Ok(chances))) = was_read.then(|| self.chances()) else { return Some(by_rule) };
        Some(match chances.sure_of() {
            Some(shown) if self.exchange.is_foreign() || shown == Behavior::Answer => shown,
            _ => by_rule,
        })
    }
}
