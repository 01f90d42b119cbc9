//! The formats of a report.

pub(crate) mod html;
pub(crate) mod junit;
mod parts;
pub(crate) mod rows;
pub(crate) mod text;
