//! The sheet of corrections.

use std::path::Path;

use kbeval_case::{Correction, Corrections, Problem, Problems};

use kbeval_sheet::Table;

use crate::read::cells::truth;
use crate::read::names::squash;
use crate::read::record::problem;

const COLUMNS: [&str; 6] = ["caseid", "reply", "pass", "note", "by", "answerkey"];

/// Reads a CSV file or a workbook with `case_id`, `reply` and `pass`, and perhaps `note`, `by` and `answer_key`.
pub fn read_corrections(path: impl AsRef<Path>) -> Result<Corrections, Problems> {
    let reader =
        kbeval_sheet::Reader::new(|name| COLUMNS.contains(&&*squash(name))).as_shown(|name| squash(name) == "reply");
    let (mut rows, mut problems) = (Vec::new(), Vec::new());
    let mut tables = reader.read(path).map_err(problem)?;
    let names_cases = |table: &Table| table.header.iter().any(|name| COLUMNS[..3].contains(&&*squash(name)));
    if tables.iter().any(names_cases) {
        tables.retain(names_cases);
    }
    for table in tables {
        let places = COLUMNS.map(|column| table.header.iter().position(|name| squash(name) == column));
        if places[..3].contains(&None) {
            return Err(Problem::new(&table.place, "corrections need the columns `case_id`, `reply` and `pass`").into());
        }
        for row in &table.rows {
            let [case_id, reply, pass, note, by, answer_key] = places.map(|place| place.map_or("", |at| row.cell(at)));
            let fault = |field: &str, cause: &str| {
                Problem::new(format_args!("{}, row {}", table.place, row.number), cause).in_field(field)
            };
            let pass = match &*pass.to_lowercase() {
                "pass" => Ok(true),
                "fail" => Ok(false),
                other => truth(other),
            };
            match pass {
                _ if case_id.is_empty() => problems.push(fault("case_id", "is empty")),
                _ if row.cells.len() > table.header_width => {
                    problems.push(fault("reply", "put a cell that holds the separator in quotes"))
                }
                Err(cause) => problems.push(fault("pass", &cause)),
                Ok(pass) => {
                    let mut correction = Correction::new(case_id, reply, pass);
                    correction.note = note.into();
                    correction.by = by.into();
                    correction.answer_key = Some(answer_key.to_owned()).filter(|key| !key.is_empty());
                    let own = (0..table.header.len()).filter(|at| !places.contains(&Some(*at)));
                    correction.extra = own.map(|at| (table.header[at].clone(), row.cell(at).into())).collect();
                    rows.push(correction);
                }
            }
        }
    }
    Problems::check(problems)?;
    Corrections::new(rows)
}
