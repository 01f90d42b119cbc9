//! Writing tables in which text stays text.

use std::io::Write;
use std::path::Path;

use rust_xlsxwriter::{Format, FormatAlign, Workbook, XlsxError};

use crate::{SheetError, Table, write_whole};

/// Whether a spreadsheet would compute the text, or it is the escape of such a text.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    let bare = text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    bare.starts_with(['=', '+', '-', '@']) && !(text.parse::<f64>().is_ok_and(f64::is_finite) && text.starts_with('-'))
}

impl Table {
    /// Writes UTF-8 CSV with the byte order mark that Excel needs.
    ///
    /// A cell that a spreadsheet would take for a formula gets a leading `'`, which reading removes.
    pub fn write_csv(&self, out: impl Write) -> Result<(), SheetError> {
        self.write_delimited(out, b',').map_err(|error| SheetError::new(&self.place, error))
    }

    fn write_delimited(&self, mut out: impl Write, separator: u8) -> csv::Result<()> {
        out.write_all("\u{feff}".as_bytes())?;
        let mut writer = csv::WriterBuilder::new()
            .delimiter(separator)
            .flexible(true)
            .terminator(csv::Terminator::CRLF)
            .from_writer(out);
        for cells in [&self.header].into_iter().chain(self.rows.iter().map(|row| &row.cells)) {
            let safe = |cell: &String| {
                format!("{}{}", if looks_like_formula(cell) { "'" } else { "" }, cell.replace('\0', "\u{fffd}"))
            };
            writer.write_record(cells.iter().map(safe))?;
        }
        Ok(writer.flush()?)
    }

    /// Writes a workbook in which every cell is text. One with more than Excel's 32,767 characters is an error.
    pub fn write_xlsx(&self, mut out: impl Write) -> Result<(), SheetError> {
        out.write_all(&self.xlsx(&self.place)?).map_err(|error| SheetError::new(&self.place, error))
    }

    fn xlsx(&self, place: &str) -> Result<Vec<u8>, SheetError> {
        let failed = |error: XlsxError| SheetError::new(place, error);
        let mut book = Workbook::new();
        let (sheet, text) =
            (book.add_worksheet(), Format::new().set_num_format("@").set_align(FormatAlign::Top).set_text_wrap());
        for (column, name) in (0..=u16::MAX).zip(&self.header) {
            let lines = self.rows.iter().take(200).flat_map(|row| row.cell(column.into()).lines());
            let width = lines.map(|line| line.chars().count()).fold(name.chars().count() + 2, usize::max).min(60) + 2;
            sheet
                .set_column_width(column, width as f64)
                .and_then(|sheet| sheet.set_column_format(column, &text))
                .map_err(failed)?;
            sheet.write_string_with_format(0, column, name, &text.clone().set_bold()).map_err(failed)?;
        }
        for (index, row) in (1..).zip(&self.rows) {
            for ((column, cell), name) in (0..=u16::MAX).zip(&row.cells).zip(&self.header) {
                let failed = |error| {
                    SheetError::new(
                        format_args!("{place}, row {}, `{name}`", index + 1),
                        format!("{error} Write CSV instead."),
                    )
                };
                sheet.write_string_with_format(index, column, cell, &text).map_err(failed)?;
            }
        }
        let last_column = self.header.len().saturating_sub(1) as u16;
        sheet
            .set_freeze_panes(1, 0)
            .and_then(|sheet| sheet.autofilter(0, 0, self.rows.len() as u32, last_column))
            .map_err(failed)?;
        book.save_to_buffer().map_err(failed)
    }

    /// Writes xlsx, CSV or TSV, as the extension of `path` says.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SheetError> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let failed = |error: &dyn std::fmt::Display| SheetError::new(path.display(), error);
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "xlsx" => bytes = self.xlsx(&path.display().to_string())?,
            "csv" => self.write_delimited(&mut bytes, b',').map_err(|error| failed(&error))?,
            "tsv" => self.write_delimited(&mut bytes, b'\t').map_err(|error| failed(&error))?,
            _ => return Err(failed(&"the name of a sheet must end in .xlsx, .csv or .tsv")),
        }
        write_whole(path, |file| file.write_all(&bytes)).map_err(|error| failed(&error))
    }
}
