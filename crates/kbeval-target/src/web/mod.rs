//! JSON over HTTP, with retries, for both targets that use it.

mod client;
mod masking;
mod proxy;
mod retry;
mod secrets;
mod template;
mod transport;

pub(crate) use self::client::Client;
pub(crate) use self::template::Filler;
#[cfg(feature = "openai")]
pub(crate) use self::template::messages;
#[cfg(feature = "http")]
pub(crate) use self::template::{placeholders, strings};
pub(crate) use self::transport::Call;
