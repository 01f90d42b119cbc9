//! xlsx workbooks, with each cell as a person sees it.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::reader::tidy;
use crate::{Row, SheetError};

/// The text of each filled cell, by row and column. A sheet's stated size is not trusted.
type Cells = BTreeMap<u32, BTreeMap<u32, String>>;

/// Each visible sheet's place and rows.
pub(crate) fn read(bytes: &[u8], name: &str, max_bytes: u64) -> Result<Vec<(String, Vec<Row>)>, SheetError> {
    let damaged = |error: &dyn std::fmt::Display| {
        SheetError::new(name, format!("it cannot be read as xlsx ({error}); save it again as .xlsx"))
    };
    let too_large =
        || SheetError::new(name, format!("it unpacks to more than the limit max_workbook_bytes = {max_bytes}"));
    let mut room = max_bytes
        .checked_sub(unpacked_size(bytes, max_bytes).map_err(|error| damaged(&error))?)
        .ok_or_else(too_large)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
    let shown = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut sheets = Vec::new();
    for sheet in &names {
        let cells = cells(&mut book, sheet, &mut room).map_err(|error| damaged(&error))?.ok_or_else(too_large)?;
        let mut rows = Vec::new();
        for (index, row) in cells {
            let width = row.keys().next_back().map_or(0, |last| last.saturating_add(1));
            room = room.checked_sub(u64::from(width) * size_of::<String>() as u64 / 2).ok_or_else(too_large)?;
            rows.extend(tidy(index as usize + 1, (0..width).map(|column| row.get(&column).map_or("", String::as_str))));
        }
        sheets.push((if names.len() == 1 { name.to_owned() } else { format!("{name}, sheet {sheet}") }, rows));
    }
    Ok(sheets)
}

/// Stops counting once past `limit`. The sizes that an archive states may be false, so it is unpacked as well.
fn unpacked_size(bytes: &[u8], limit: u64) -> io::Result<u64> {
    let (mut archive, mut size) = (zip::ZipArchive::new(Cursor::new(bytes))?, 0);
    if archive.decompressed_size().is_some_and(|stated| stated > limit.into()) {
        return Ok(u64::MAX);
    }
    for index in 0..archive.len() {
        if size <= limit {
            size += io::copy(&mut archive.by_index(index)?.take((limit - size).saturating_add(1)), &mut io::sink())?;
        }
    }
    Ok(size)
}

/// `None` when the texts, which shared strings and merges multiply, need more than `room`.
fn cells(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, room: &mut u64) -> Result<Option<Cells>, XlsxError> {
    let mut fits = |text: &str| room.checked_sub(text.len() as u64).map(|left| *room = left).is_some();
    let (merges, mut cells) = (book.merge_cells_by_sheet_name(sheet)?, Cells::new());
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let formats: Vec<String> = reader
        .styles()
        .iter()
        .map(|style| style.number_format.as_ref().map(|format| format.format_code.clone()).unwrap_or_default())
        .collect();
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let ((row, column), text) =
            (cell.get_position(), shown(cell.get_value(), formats.get(style).map_or("", String::as_str)));
        if !fits(&text) {
            return Ok(None);
        }
        if !text.is_empty() {
            cells.entry(row).or_default().insert(column, text);
        }
    }
    // A cell that is merged downward speaks for each row beside it.
    for merge in merges.iter().filter(|merge| merge.start.0 < merge.end.0) {
        let Some(text) = cells.get(&merge.start.0).and_then(|row| row.get(&merge.start.1)).cloned() else { continue };
        for (_, row) in cells.range_mut(merge.start.0 + 1..=merge.end.0) {
            if !fits(&text) {
                return Ok(None);
            }
            row.insert(merge.start.1, text.clone());
        }
    }
    Ok(Some(cells))
}

fn shown(value: &DataRef<'_>, format: &str) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Int(value) => number(*value as f64, format),
        DataRef::Float(value) => number(*value, format),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            clock((moment.as_f64() * 86_400.0).round() as u64)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match u64::from(hour) * 3600 + u64::from(minute) * 60 + u64::from(second) {
                0 => date,
                seconds => format!("{date} {}", clock(seconds)),
            }
        }
    }
}

fn clock(seconds: u64) -> String {
    let minutes = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    if seconds.is_multiple_of(60) { minutes } else { format!("{minutes}:{:02}", seconds % 60) }
}

/// A number to a spreadsheet's 15 digits, with the per cent sign or leading zeros that its format shows.
fn number(value: f64, format: &str) -> String {
    let rounded = |value: f64| format!("{value:.14e}").parse().unwrap_or(value);
    match format {
        _ if format.ends_with('%') && !format.ends_with("\\%") => format!("{}%", rounded(value * 100.0)),
        _ if format.bytes().all(|byte| byte == b'0') => {
            format!("{:0width$}", rounded(value), width = format.len().min(64))
        }
        _ => rounded(value).to_string(),
    }
}
