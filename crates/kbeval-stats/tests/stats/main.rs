//! Reference tables, coverage simulations and laws.

mod coverage;
mod laws;
mod releases;
mod survey;
mod tables;
