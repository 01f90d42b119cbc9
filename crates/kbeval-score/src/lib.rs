//! Scores a knowledge-base assistant's reply against a case, and says why.
//!
//! ```
//! use kbeval_case::{Behavior, Case, Contract, Reply};
//! use kbeval_score::{Outcome, Rubric};
//!
//! let case = Case::new("trash", Behavior::Answer, "How long are deleted projects kept?").with_answers(["30 days"]);
//! let rubric = Rubric::new(Contract::plain())?;
//! assert!(rubric.score(&case, &Reply::new("They stay in the trash for thirty days.")).pass);
//!
//! let score = rubric.score(&case, &Reply::new("It isn't 30 days; it is a week."));
//! assert_eq!(score.outcome, Outcome::Wrong);
//! assert_eq!(score.checks["category"].reason, r#"denies the answer: "30 days""#);
//! # Ok::<(), kbeval_score::RubricError>(())
//! ```
//!
//! A check of your own is a [`Scorer`]. With the feature `proptest`, the module `kit` property-tests it.

mod checks;
mod exchange;
mod grammar;
#[cfg(feature = "proptest")]
pub mod kit;
mod matcher;
mod reading;
mod rubric;
mod score;
mod scorer;
mod stage;
mod stated;
mod support;
mod text;
mod verdict;

pub use checks::label::leading_label;
pub use matcher::Matcher;
pub use rubric::{RULES_VERSION, Rubric, RubricError};
pub use score::{Outcome, Score};
pub use scorer::{Scorer, from_fn};
pub use stage::Stage;
pub use verdict::{Status, Verdict};
