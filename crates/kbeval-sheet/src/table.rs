//! A header and its rows.

use std::fmt::Display;

/// One sheet of a workbook, or a whole CSV file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// The file, and the sheet where a workbook has several, as messages name them.
    pub place: String,
    /// The columns' names. A column whose header is blank is named by its letter, such as `column F`.
    pub header: Vec<String>,
    /// The rows below the header that are not empty.
    pub rows: Vec<Row>,
    /// How many columns the header row itself had. In a CSV file, a cell beyond them means a stray separator.
    pub header_width: usize,
}

/// One row of a table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// Its number as a spreadsheet shows it, from 1.
    pub number: usize,
    /// Its cells, without the space around them. Empty ones at the end may be left out.
    pub cells: Vec<String>,
}

impl Row {
    /// The text in a column; empty where there is none.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

impl Table {
    /// A table to write.
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>,
    ) -> Self {
        let header: Vec<String> = header.into_iter().map(Into::into).collect();
        let rows =
            (2..).zip(rows).map(|(number, cells)| Row { number, cells: cells.into_iter().map(Into::into).collect() });
        Self { place: "table".into(), header_width: header.len(), header, rows: rows.collect() }
    }
}

/// Why a table could not be read or written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
#[non_exhaustive]
pub struct SheetError {
    /// The file, and the row where one is to blame.
    pub place: String,
    /// What is wrong.
    pub cause: String,
}

impl SheetError {
    pub(crate) fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}
