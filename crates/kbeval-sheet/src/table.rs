//! A header and its rows.

use std::fmt::Display;

/// How far down the header is looked for.
pub(crate) const HEADER_ROWS: usize = 50;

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
    /// How many rows above the header, such as a title, were passed over.
    pub rows_above: usize,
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
    /// A row with its cells trimmed and one kind of line break; `None` when it is empty.
    pub(crate) fn tidy(number: usize, cells: impl Iterator<Item = impl AsRef<str>>) -> Option<Self> {
        let trim = |cell: &str| {
            let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}');
            cell.trim_matches(is_padding).replace("\r\n", "\n").replace('\r', "\n")
        };
        let mut cells: Vec<String> = cells.map(|cell| trim(cell.as_ref())).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        (!cells.is_empty()).then_some(Self { number, cells })
    }

    /// The text in a column; empty where there is none.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

impl Table {
    /// Characters that surely fit in a workbook's cell. Excel holds 32,767 UTF-16 units, and a character may take two.
    pub const LONGEST_CELL: usize = 16_000;

    /// What stands for a formula that no spreadsheet program has computed. See [`Reader::as_shown`](crate::Reader::as_shown).
    pub const UNSAVED_FORMULA: &str = "#UNSAVED!";

    /// A table to write.
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>,
    ) -> Self {
        let header: Vec<String> = header.into_iter().map(Into::into).collect();
        let rows =
            (2..).zip(rows).map(|(number, cells)| Row { number, cells: cells.into_iter().map(Into::into).collect() });
        Self { place: "table".into(), header_width: header.len(), header, rows: rows.collect(), rows_above: 0 }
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
