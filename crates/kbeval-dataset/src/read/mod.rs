//! From a file in any supported form to cases and replies.

mod case;
pub(crate) mod cells;
pub(crate) mod columns;
pub(crate) mod dates;
mod literal;
pub(crate) mod records;
mod reply;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use kbeval_case::{Case, JsonLines, Limits, Problem, Problems, SavedReply};

pub(crate) use self::case::derived_id;
use self::columns::{Columns, Purpose, squash};
use self::records::{Notes, Record, Records};

/// A file of replies in JSON Lines that is larger than this is streamed, and must be UTF-8.
const STREAM_FROM: u64 = 1 << 20;

/// What a file of cases held.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct CaseSet {
    /// The cases, in the file's order.
    pub cases: Vec<Case>,
    /// The replies beside them, as in Ragas and DeepEval files.
    pub replies: Vec<SavedReply>,
    /// What was inferred or looks like a slip, to show to the user.
    pub notes: Vec<String>,
}

/// Reads cases and replies from JSON Lines, JSON, CSV, TSV and xlsx.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Reader {
    /// From a squashed column name to its name as given and its field.
    renames: BTreeMap<String, (String, String)>,
    limits: Limits,
}

impl Reader {
    /// A reader with the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads `column` as `field`. The field `extra` keeps a column as the user's own.
    pub fn map(mut self, column: &str, field: &str) -> Self {
        self.renames.insert(squash(column), (column.into(), field.into()));
        self
    }

    /// Other limits than the default ones.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads a file of cases, and reports every problem at once.
    pub fn cases(&self, path: impl AsRef<Path>) -> Result<CaseSet, Problems> {
        let (name, mut file) = open(path.as_ref())?;
        // A large set in kbeval's own format is not held twice. A pipe cannot be read a second time.
        if self.renames.is_empty() && is_large_json_lines(&mut file) {
            match kbeval_case::parse_cases(&mut file, &name, &self.limits) {
                Ok(cases) => return Ok(CaseSet { cases, ..CaseSet::default() }),
                Err(problems) if problems.iter().any(|problem| problem.cause.contains("the limit max_")) => {
                    return Err(problems);
                }
                Err(_) => (_, file) = open(path.as_ref())?,
            }
        }
        self.parse_cases(&read_all(file, &name)?, &name)
    }

    /// The same from a file's bytes, which messages call `name`.
    pub fn parse_cases(&self, bytes: &[u8], name: &str) -> Result<CaseSet, Problems> {
        let (columns, mut notes) = (self.columns(Purpose::Cases)?, Notes::default());
        self.assemble(records::read(bytes, name, &columns, &self.limits, &mut notes)?, columns, name, notes)
    }

    pub(crate) fn columns(&self, purpose: Purpose) -> Result<Columns<'_>, Problem> {
        Columns::new(&self.renames, purpose)
    }

    pub(crate) fn records(&self, path: &Path, columns: &Columns<'_>, notes: &mut Notes) -> Result<Records, Problem> {
        let (name, file) = open(path)?;
        records::read(&read_all(file, &name)?, &name, columns, &self.limits, notes)
    }

    pub(crate) fn assemble(
        &self,
        records: Records,
        mut columns: Columns<'_>,
        name: &str,
        mut notes: Notes,
    ) -> Result<CaseSet, Problems> {
        let (mut set, mut problems, mut first_places) = (CaseSet::default(), Vec::new(), HashMap::new());
        if records.len() > self.limits.max_cases {
            return Err(Problem::new(name, format!("more than the limit max_cases = {}", self.limits.max_cases)).into());
        }
        for record in records {
            let read = record.map_err(|problem| vec![problem]).and_then(|record| {
                let mut fields = columns.assign(record, &mut notes)?;
                let (case, has_id) = case::read(&mut fields, &mut notes);
                if let Some(first) = first_places.insert(case.id.clone(), fields.spot.clone()) {
                    let twin = format!("the question is the same as in {first}; remove one, or add an `id` column");
                    fields
                        .fault("id", if has_id { format!("\"{}\" is also the id in {first}", case.id) } else { twin });
                }
                let reply = fields.has("text").then(|| reply::read(&mut fields, &case.id, &mut notes)).flatten();
                fields.finish((case, reply))
            });
            match read {
                Ok((case, reply)) => {
                    set.cases.push(case);
                    set.replies.extend(reply);
                }
                Err(found) => problems.extend(found),
            }
        }
        problems.extend((set.cases.is_empty() && problems.is_empty()).then(|| Problem::new(name, "has no cases")));
        // A fault in the header is found again in every row.
        let mut seen = std::collections::HashSet::new();
        problems.retain(|problem| seen.insert(problem.to_string()));
        Problems::check(problems)?;
        set.notes = notes.of(name);
        Ok(set)
    }

    /// Reads a file of replies, one at a time. Each names its case by `case_id`, or by the question as a case does.
    pub fn replies(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<impl Iterator<Item = Result<SavedReply, Problem>>, Problems> {
        let (name, mut file) = open(path.as_ref())?;
        let (mut columns, mut notes) = (self.columns(Purpose::Replies)?, Notes::default());
        let records: Box<dyn Iterator<Item = Result<Record, Problem>>> = if is_large_json_lines(&mut file) {
            Box::new(records::lines(JsonLines::new(file, name.clone(), self.limits.max_record_bytes), name))
        } else {
            Box::new(records::read(&read_all(file, &name)?, &name, &columns, &self.limits, &mut notes)?.into_iter())
        };
        let is_mapped = !self.renames.is_empty();
        Ok(records.flat_map(move |record| {
            let read = record.map_err(|problem| vec![problem]).and_then(|record| {
                if !is_mapped && reply::is_native(&record) {
                    return reply::read_native(record).map(Some).map_err(|problem| vec![problem]);
                }
                let mut fields = columns.assign(record, &mut notes)?;
                let id = case::id_of_reply(&mut fields, &mut notes);
                let reply = reply::read(&mut fields, &id, &mut notes);
                fields.finish(reply)
            });
            let (reply, problems) = read.map_or_else(|problems| (None, problems), |reply| (reply, Vec::new()));
            reply.map(Ok).into_iter().chain(problems.into_iter().map(Err))
        }))
    }
}

fn open(path: &Path) -> Result<(String, BufReader<File>), Problem> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| Problem::new(&name, error))?;
    Ok((name, BufReader::with_capacity(1 << 16, file)))
}

fn read_all(mut file: impl BufRead, name: &str) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes).map_err(|error| Problem::new(name, error))
}

fn is_large_json_lines(file: &mut BufReader<File>) -> bool {
    let is_large = file.get_ref().metadata().is_ok_and(|file| file.len() > STREAM_FROM);
    is_large
        && file.fill_buf().is_ok_and(|start| {
            std::str::from_utf8(start).map_or_else(|cut| cut.error_len().is_none(), |_| true)
                && records::is_json_lines(start)
        })
}
