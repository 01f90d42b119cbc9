//! The assistant under test.
//!
//! ```
//! use kbeval_case::{Reply, Request};
//! use kbeval_target::{Target, from_fn};
//!
//! let parrot = from_fn("parrot", |request| Ok(Reply::new(&request.question)));
//! assert_eq!(parrot.answer(&Request::new("1", "Hello?"))?.text, "Hello?");
//! # Ok::<(), kbeval_target::TargetError>(())
//! ```

mod target;

pub use target::{Target, TargetError, from_fn};
