//! The rows or JSON objects of a file, before anything is known of their meaning.

use std::io::BufRead;
use std::rc::Rc;

use kbeval_case::{JsonLines, Limits, Problem};
use kbeval_sheet::{SheetError, Table};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::columns::Columns;

/// Where a record comes from, which says how its lists are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Cells,
    JsonLines,
    Json,
}

pub(crate) struct Record {
    pub(crate) file: Rc<str>,
    /// Such as `row 7`.
    pub(crate) spot: String,
    pub(crate) form: Form,
    pub(crate) fields: Vec<(String, Value)>,
}

impl Record {
    pub(crate) fn place(&self) -> String {
        format!("{}, {}", self.file, self.spot)
    }
}

/// Remarks on a file, each made once.
#[derive(Default)]
pub(crate) struct Notes(Vec<String>);

impl Notes {
    pub(crate) fn add(&mut self, note: impl Into<String> + AsRef<str>) {
        if self.0.len() < 100 && !self.0.iter().any(|earlier| earlier == note.as_ref()) {
            self.0.push(note.into());
        }
    }

    pub(crate) fn of(self, file: &str) -> Vec<String> {
        self.0.into_iter().map(|note| format!("{file}: {note}")).collect()
    }
}

pub(crate) type Records = Vec<Result<Record, Problem>>;

pub(crate) fn problem(error: SheetError) -> Problem {
    Problem::new(error.place, error.cause)
}

pub(crate) fn read(
    bytes: &[u8],
    name: &str,
    columns: &Columns<'_>,
    limits: &Limits,
    notes: &mut Notes,
) -> Result<Records, Problem> {
    let lower = name.to_lowercase();
    let named = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    let text = Some(bytes).filter(|bytes| {
        !bytes.starts_with(b"PK\x03\x04") && !bytes.starts_with(b"\xd0\xcf") && !named(&[".csv", ".tsv"])
    });
    let text = text.map(|bytes| kbeval_sheet::decode(bytes, name)).transpose().map_err(problem)?;
    match text.filter(|text| named(&[".json", ".jsonl", ".ndjson"]) || text.trim_start().starts_with(['{', '['])) {
        Some(text) => json(&text, name, limits),
        None => {
            let reader =
                kbeval_sheet::Reader::new(|column| columns.knows(column)).max_workbook_bytes(limits.max_workbook_bytes);
            let tables = reader.parse(bytes, name).map_err(problem)?;
            let lack = |table: &Table| columns.lack(&table.header);
            if let Some((table, lack)) = tables
                .first()
                .and_then(|first| Some((first, lack(first)?)))
                .filter(|_| tables.iter().all(|table| lack(table).is_some()))
            {
                return Err(Problem::new(&table.place, lack));
            }
            let (usable, others): (Vec<_>, Vec<_>) = tables.into_iter().partition(|table| lack(table).is_none());
            for table in others {
                notes.add(format!(
                    "{} was passed over: {}",
                    &table.place[name.len() + 2..],
                    lack(&table).unwrap_or_default()
                ));
            }
            Ok(usable.into_iter().flat_map(|table| rows(with_whole_ids(table, columns), limits)).collect())
        }
    }
}

/// Data frames write a column of numeric ids as 7.0, 8.0. Where other ids stand beside them, such as 7.1, they are meant.
fn with_whole_ids(mut table: Table, columns: &Columns<'_>) -> Table {
    let is_float =
        |cell: &str| cell.is_empty() || cell.strip_suffix(".0").is_some_and(|whole| whole.parse::<u64>().is_ok());
    for column in (0..table.header.len()).filter(|column| columns.holds_ids(&table.header[*column])) {
        if table.rows.iter().all(|row| is_float(row.cell(column))) {
            table
                .rows
                .iter_mut()
                .filter_map(|row| row.cells.get_mut(column))
                .for_each(|cell| cell.truncate(cell.len().saturating_sub(2)));
        }
    }
    table
}

fn rows(table: Table, limits: &Limits) -> impl Iterator<Item = Result<Record, Problem>> {
    let file: Rc<str> = table.place.into();
    table.rows.into_iter().map(move |row| {
        let cells = row.cells.iter().map(String::as_str).chain(std::iter::repeat(""));
        let fields = table.header.iter().cloned().zip(cells.map(Value::from)).collect();
        let record = Record { file: file.clone(), spot: format!("row {}", row.number), form: Form::Cells, fields };
        if row.cells.len() > table.header_width {
            let cause = format!(
                "it has {} cells and the header {}; put a cell that holds the separator in quotes",
                row.cells.len(),
                table.header_width
            );
            return Err(Problem::new(record.place(), cause));
        }
        within_limit(record, row.cells.iter().map(String::len).sum(), limits)
    })
}

fn within_limit(record: Record, bytes: usize, limits: &Limits) -> Result<Record, Problem> {
    if bytes > limits.max_record_bytes {
        return Err(Problem::new(
            record.place(),
            format!("longer than the limit max_record_bytes = {}", limits.max_record_bytes),
        ));
    }
    Ok(record)
}

/// Whether a file begins with an object on one line, and another line follows.
pub(super) fn is_json_lines(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii();
    let first = start.iter().position(|byte| *byte == b'\n').map(|end| &start[..end]);
    start.starts_with(b"{") && first.is_some_and(|line| serde_json::from_slice::<IgnoredAny>(line).is_ok())
}

pub(super) fn lines(
    lines: JsonLines<impl BufRead, Map<String, Value>>,
    name: String,
) -> impl Iterator<Item = Result<Record, Problem>> {
    let file: Rc<str> = name.into();
    lines.map(move |line| {
        line.map(|line| Record {
            file: file.clone(),
            spot: format!("line {}", line.number),
            form: Form::JsonLines,
            fields: line.value.into_iter().collect(),
        })
    })
}

fn json(text: &str, name: &str, limits: &Limits) -> Result<Records, Problem> {
    let text = if text.contains('\n') { text.into() } else { text.replace('\r', "\n") };
    let by_line = || lines(JsonLines::new(text.as_bytes(), name, limits.max_record_bytes), name.into()).collect();
    if is_json_lines(text.as_bytes()) {
        return Ok(by_line());
    }
    let items = match serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<Value>, _>>() {
        Ok(documents) => documents.into_iter().flat_map(items),
        // A fault in the first line of JSON Lines need not hide those in the others.
        Err(_) if text.lines().filter(|line| !line.trim().is_empty()).all(|line| line.starts_with('{')) => {
            return Ok(by_line());
        }
        Err(error) => return Err(Problem::new(name, format!("it is not valid JSON: {error}"))),
    };
    let (file, is_one_line): (Rc<str>, _) =
        (name.into(), text.trim().lines().count() == 1 && !name.to_lowercase().ends_with(".json"));
    let record = |(number, item): (usize, Value)| {
        let (spot, bytes) = (format!("record {number}"), item.to_string().len());
        let Value::Object(fields) = item else {
            return Err(Problem::new(format_args!("{name}, {spot}"), "it is not an object"));
        };
        let form = if is_one_line { Form::JsonLines } else { Form::Json };
        within_limit(Record { file: file.clone(), spot, form, fields: fields.into_iter().collect() }, bytes, limits)
    };
    Ok((1..).zip(items).map(record).collect())
}

/// The records of a list, of an object that wraps one, or of an object of columns as old Ragas sets are.
fn items(document: Value) -> Vec<Value> {
    let Value::Object(mut fields) = document else {
        return if let Value::Array(items) = document { items } else { vec![document] };
    };
    let wrappers = [
        "cases",
        "replies",
        "data",
        "items",
        "rows",
        "samples",
        "goldens",
        "test_cases",
        "testCases",
        "examples",
        "logs",
    ];
    if let Some(Value::Array(items)) = wrappers
        .iter()
        .find(|name| fields.get(**name).is_some_and(Value::is_array))
        .and_then(|name| fields.remove(*name))
    {
        return items;
    }
    match fields.values().map(|column| column.as_array().map(Vec::len)).reduce(|a, b| a.filter(|_| a == b)).flatten() {
        Some(length) => (0..length)
            .map(|row| fields.iter().map(|(name, column)| (name.clone(), column[row].clone())).collect())
            .collect(),
        None => vec![fields.into()],
    }
}
