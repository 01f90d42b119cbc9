//! Finding the table in a file.

use std::fmt;
use std::path::Path;

use crate::{Row, SheetError, Table, decode, delimited, workbook};

/// How far down the header is looked for.
pub(crate) const HEADER_ROWS: usize = 50;

/// Reads CSV, TSV and xlsx. The content decides which it is, not the file's name.
pub struct Reader<'a> {
    is_column: Box<dyn Fn(&str) -> bool + 'a>,
    max_workbook_bytes: u64,
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("max_workbook_bytes", &self.max_workbook_bytes).finish_non_exhaustive()
    }
}

impl<'a> Reader<'a> {
    /// `is_column` knows the names that you expect. The header is the first row with the most of them, which also
    /// settles the separator. Where no row has any, it is the first of the fullest rows.
    pub fn new(is_column: impl Fn(&str) -> bool + 'a) -> Self {
        Self { is_column: Box::new(is_column), max_workbook_bytes: 512 << 20 }
    }

    /// The most bytes that a workbook may unpack to; 512 MiB by default.
    #[must_use]
    pub fn max_workbook_bytes(self, max_workbook_bytes: u64) -> Self {
        Self { max_workbook_bytes, ..self }
    }

    /// The table of a text file, or of each visible sheet that is not empty.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<Table>, SheetError> {
        let name = path.as_ref().display().to_string();
        self.parse(&std::fs::read(path).map_err(|error| SheetError::new(&name, error))?, &name)
    }

    /// The same from a file's bytes, which messages call `name`.
    pub fn parse(&self, bytes: &[u8], name: &str) -> Result<Vec<Table>, SheetError> {
        let tables: Vec<Table> = if bytes.starts_with(b"PK\x03\x04") {
            let sheets = workbook::read(bytes, name, self.max_workbook_bytes)?.into_iter();
            // In a workbook a cell cannot slip into the wrong column.
            let table = |(place, rows)| {
                self.table(place, rows).map(|table| Table { header_width: table.header.len(), ..table })
            };
            sheets.filter_map(table).collect()
        } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(SheetError::new(
                name,
                "it is an old .xls file, or has a password; save it as .xlsx without one",
            ));
        } else {
            let rows = delimited::read(&decode(bytes, name)?, name, |rows| self.header(rows).unwrap_or_default().0)?;
            self.table(name.into(), rows).into_iter().collect()
        };
        if tables.is_empty() { Err(SheetError::new(name, "it is empty")) } else { Ok(tables) }
    }

    /// How well the likeliest header fits, and its position.
    fn header(&self, rows: &[Row]) -> Option<((usize, usize), usize)> {
        let fit = |row: &Row| {
            let mut known: Vec<&String> = row.cells.iter().filter(|cell| (self.is_column)(cell)).collect();
            known.sort_unstable();
            known.dedup();
            (
                known.len(),
                if known.is_empty() {
                    row.cells.iter().filter(|cell| cell.contains(char::is_alphanumeric)).count()
                } else {
                    0
                },
            )
        };
        rows.iter().take(HEADER_ROWS).map(fit).zip(0..).max_by_key(|(fit, at)| (*fit, std::cmp::Reverse(*at)))
    }

    fn table(&self, place: String, mut rows: Vec<Row>) -> Option<Table> {
        let (_, at) = self.header(&rows)?;
        let mut header = rows.drain(..=at).next_back()?.cells;
        // Files that were joined, or printed page by page, repeat their header.
        rows.retain(|row| row.cells != header);
        let header_width = header.len();
        header.resize(rows.iter().map(|row| row.cells.len()).fold(header_width, usize::max), String::new());
        for (name, column) in header.iter_mut().zip(0..=u16::MAX).filter(|(name, _)| name.is_empty()) {
            *name = format!("column {}", rust_xlsxwriter::column_number_to_name(column));
        }
        Some(Table { place, header, rows, header_width })
    }
}

/// A row with its cells trimmed and one kind of line break; `None` when it is empty.
pub(crate) fn tidy(number: usize, cells: impl Iterator<Item = impl AsRef<str>>) -> Option<Row> {
    let trim = |cell: &str| {
        cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'))
            .replace("\r\n", "\n")
            .replace('\r', "\n")
    };
    let mut cells: Vec<String> = cells.map(|cell| trim(cell.as_ref())).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    (!cells.is_empty()).then_some(Row { number, cells })
}
