//! Reading, writing and keeping up test sets.

mod files;
mod others;
mod upkeep;
