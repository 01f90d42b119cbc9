//! Which field each column is.

use std::collections::BTreeMap;
use std::fmt::Display;

use kbeval_case::{Problem, Reply};
use serde_json::Value;

use super::cells::{Shape, shape};
use super::records::{Form, Notes, Record};
use super::reply::SAVED_FIELDS;

/// The fields of a case, in the order in which they are written, each with its other names, squashed.
pub(crate) const CASE_FIELDS: &[(&str, &[&str])] = &[
    ("id", &["caseid", "testid", "questionid", "queryid"]),
    ("behavior", &["behaviour", "expectedbehavior", "expectedbehaviour"]),
    ("question", &["query", "userinput", "input", "questions"]),
    (
        "answers",
        &[
            "answer",
            "reference",
            "groundtruth",
            "groundtruths",
            "expectedoutput",
            "expectedanswer",
            "referenceanswer",
            "expectedanswers",
            "referenceanswers",
        ],
    ),
    ("required_facts", &["minimumanswerpoints", "requiredfact"]),
    ("forbidden_claims", &["forbiddenclaim"]),
    ("also_accept", &[]),
    ("context", &["referencecontexts"]),
    ("history", &[]),
    ("role", &["userrole"]),
    ("scope", &[]),
    ("values", &[]),
    ("action", &[]),
    ("canaries", &["canary"]),
    ("expected_sources", &["expectedsource", "referencecontextids"]),
    ("needs_all_sources", &[]),
    ("forbidden_sources", &["forbiddensource"]),
    ("must_cite", &["citationrequired"]),
    ("risk", &["risklevel"]),
    ("topic", &[]),
    ("tags", &["tag"]),
    ("group", &[]),
    ("owner", &[]),
    ("review_date", &[]),
    ("source_version", &[]),
    ("valid_from", &[]),
    ("notes", &["note"]),
    ("extra", &[]),
];

/// What a behaviour is inferred from, and what a file of cases may hold of a reply.
const OTHER_FIELDS: &[(&str, &[&str])] = &[
    ("must_refuse", &[]),
    ("expected_access_result", &[]),
    ("text", &["response", "actualoutput", "reply"]),
    ("retrieved", &["retrievedcontextids"]),
    ("retrieved_texts", &["contexts", "retrievedcontexts", "retrievalcontext"]),
];

/// The name under which a column that is the user's own is assigned.
const OWN: &str = "";

/// A name without its case, spacing and punctuation.
pub(crate) fn squash(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Cases,
    Replies,
}

/// How sure it is that a column is a field. Of two columns for one field, the surer wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Guess,
    OtherName,
    OwnName,
    Mapped,
}

pub(crate) struct Columns<'a> {
    renames: &'a BTreeMap<String, (String, String)>,
    purpose: Purpose,
    /// The last record's columns, and their fields.
    last: (Vec<String>, Vec<&'static str>),
}

impl<'a> Columns<'a> {
    pub(crate) fn new(renames: &'a BTreeMap<String, (String, String)>, purpose: Purpose) -> Result<Self, Problem> {
        match renames.values().find(|(_, field)| by_name(&squash(field), Purpose::Replies).is_none()) {
            Some((column, field)) => Err(Problem::new(
                format_args!("the mapping {column}={field}"),
                format!("there is no field `{field}`; write COLUMN=FIELD"),
            )),
            None => Ok(Self { renames, purpose, last: Default::default() }),
        }
    }

    fn field(&self, column: &str) -> Option<(&'static str, Claim)> {
        let name = squash(column);
        match self.renames.get(&name) {
            Some((_, field)) if field == "extra" => Some((OWN, Claim::Mapped)),
            Some((_, field)) => Some((by_name(&squash(field), self.purpose)?.0, Claim::Mapped)),
            None => by_name(&name, self.purpose),
        }
    }

    pub(crate) fn knows(&self, column: &str) -> bool {
        self.field(column).is_some()
    }

    pub(crate) fn holds_ids(&self, column: &str) -> bool {
        self.field(column).is_some_and(|(field, _)| matches!(field, "id" | "group") || shape(field) == Shape::Ids)
    }

    /// What keeps a table with this header from being read, if anything.
    pub(crate) fn lack(&self, header: &[String]) -> Option<String> {
        let has = |fields: &[&str]| {
            header.iter().any(|column| self.field(column).is_some_and(|(field, _)| fields.contains(&field)))
        };
        let missing = match self.purpose {
            Purpose::Cases if !has(&["question"]) => "question",
            Purpose::Replies if !has(&["id", "question"]) => "case_id` or `question",
            Purpose::Replies if !has(&["text", "answers"]) => "text",
            _ => return None,
        };
        let columns: Vec<String> =
            header.iter().take(20).map(|column| format!("{:?}", &column[..column.floor_char_boundary(40)])).collect();
        Some(format!("no column is `{missing}`; rename one of {}, or map it with COLUMN=FIELD", columns.join(", ")))
    }

    fn plan(&self, columns: &[String], file: &str, notes: &mut Notes) -> Result<Vec<&'static str>, Problem> {
        let mut claims: Vec<_> = columns.iter().map(|column| self.field(column)).collect();
        let count = |claims: &[Option<(&str, Claim)>], name: &str| {
            claims.iter().flatten().filter(|(field, _)| *field == name).count()
        };
        if let Some(at) = claims.iter().position(|claim| *claim == Some(("answers", Claim::Guess))) {
            let is_output = count(&claims, "text") == 0
                && (self.purpose == Purpose::Replies
                    || count(&claims, "answers") > 1
                    || count(&claims, "retrieved_texts") > 0);
            claims[at] = Some((if is_output { "text" } else { "answers" }, Claim::Guess));
            let (reading, other) =
                if is_output { ("the assistant's reply", "answers") } else { ("the reference answer", "text") };
            notes.add(format!("`{0}` is read as {reading}; if it is not, map it with {0}={other}", columns[at]));
        }
        let field = |(at, column): (usize, &String)| {
            let Some((field, claim)) = claims[at] else {
                if let Some(meant) = likely_meant(column) {
                    notes.add(format!(
                        "`{column}` is kept as your own column, and checks nothing; is it a slip for `{meant}`?"
                    ));
                }
                return Ok(OWN);
            };
            let rivals = || {
                claims.iter().zip(columns).enumerate().filter(|(other, (rival, _))| {
                    *other != at && field != OWN && rival.is_some_and(|(name, _)| name == field)
                })
            };
            match rivals().map(|(_, (rival, name))| (rival.map(|(_, claim)| claim), name)).max() {
                Some((rival, name)) if rival == Some(claim) => {
                    let (first, second) = (name.min(column), name.max(column));
                    Err(Problem::new(
                        file,
                        format!("both `{first}` and `{second}` are `{field}`; remove one, or map it to `extra`"),
                    ))
                }
                Some((rival, name)) if rival > Some(claim) => {
                    notes.add(format!("`{name}` is read as `{field}`, so `{column}` is kept as your own column"));
                    Ok(OWN)
                }
                _ => Ok(field),
            }
        };
        columns.iter().enumerate().map(field).collect()
    }

    pub(crate) fn assign(&mut self, record: Record, notes: &mut Notes) -> Result<Fields, Vec<Problem>> {
        if !record.fields.iter().map(|(column, _)| column).eq(&self.last.0) {
            let columns: Vec<String> = record.fields.iter().map(|(column, _)| column.clone()).collect();
            let plan = self.plan(&columns, &record.file, notes).map_err(|problem| vec![problem])?;
            self.last = (columns, plan);
        }
        let (place, Record { spot, form, fields: values, .. }) = (record.place(), record);
        let (mut known, mut own) = (BTreeMap::new(), BTreeMap::new());
        for ((column, value), field) in values.into_iter().zip(&self.last.1) {
            if *field != OWN {
                known.insert(*field, (column, value));
            } else if !is_blank(&value) {
                let free = (1..)
                    .map(|n| if n == 1 { column.clone() } else { format!("{column} ({n})") })
                    .find(|name| !own.contains_key(name));
                own.extend(free.map(|name| (name, value)));
            }
        }
        Ok(Fields { place, spot, form, known, own, problems: Vec::new() })
    }
}

fn by_name(name: &str, purpose: Purpose) -> Option<(&'static str, Claim)> {
    let is = |field: &str| field.bytes().filter(|byte| *byte != b'_').eq(name.bytes());
    let of_reply = Reply::FIELDS
        .iter()
        .chain(&SAVED_FIELDS)
        .filter(|_| purpose == Purpose::Replies)
        .map(|field| (*field, &[][..]));
    CASE_FIELDS.iter().chain(OTHER_FIELDS).copied().chain(of_reply).find_map(|(field, others)| match name {
        // A reply's own id is not its case's.
        "caseid" if field == "id" && purpose == Purpose::Replies => Some((field, Claim::Mapped)),
        "answer" if field == "answers" => Some((field, Claim::Guess)),
        _ if is(field) => Some((field, Claim::OwnName)),
        _ => others.contains(&name).then_some((field, Claim::OtherName)),
    })
}

/// Whether a column of this name would be read as a field of a case.
pub(crate) fn is_reserved(column: &str) -> bool {
    by_name(&squash(column), Purpose::Cases).is_some()
}

fn likely_meant(column: &str) -> Option<&'static str> {
    let name = squash(column);
    let is_near = |known: &str| {
        strsim::damerau_levenshtein(&name, known) <= known.len() / 4 && strsim::damerau_levenshtein(&name, known) <= 2
    };
    let fields = CASE_FIELDS.iter().chain(&OTHER_FIELDS[..2]).filter(|_| name.len() < 40);
    fields
        .into_iter()
        .find(|(field, others)| is_near(&squash(field)) || others.iter().any(|other| is_near(other)))
        .map(|(field, _)| *field)
}

pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// One record's values by field, and the faults found in them so far.
pub(crate) struct Fields {
    place: String,
    pub(crate) spot: String,
    pub(crate) form: Form,
    /// Each field's column and value.
    known: BTreeMap<&'static str, (String, Value)>,
    pub(crate) own: BTreeMap<String, Value>,
    problems: Vec<Problem>,
}

impl Fields {
    /// Whether there is such a column, though its cell may be blank.
    pub(crate) fn has(&self, field: &str) -> bool {
        self.known.contains_key(field)
    }

    pub(crate) fn column(&self, field: &str) -> Option<&str> {
        self.known.get(field).map(|(column, _)| column.as_str())
    }

    /// Converts a value that is not blank. One that cannot be converted is a fault.
    pub(crate) fn take<T>(&mut self, field: &str, convert: impl FnOnce(Value) -> Result<T, String>) -> Option<T> {
        let value = self.known.get_mut(field).map(|(_, value)| value.take()).filter(|value| !is_blank(value))?;
        let converted = match value.as_str() {
            Some(error @ ("#N/A" | "#REF!" | "#VALUE!" | "#NAME?" | "#DIV/0!" | "#NUM!" | "#NULL!"))
                if self.form == Form::Cells =>
            {
                Err(format!("it holds the spreadsheet error {error}"))
            }
            _ => convert(value),
        };
        converted.map_err(|cause| self.fault(field, cause)).ok()
    }

    /// Notes the first fault of a field.
    pub(crate) fn fault(&mut self, field: &str, cause: impl Display) {
        let problem = Problem::new(&self.place, cause).in_field(self.column(field).unwrap_or(field));
        if self.problems.iter().all(|earlier| earlier.field != problem.field) {
            self.problems.push(problem);
        }
    }

    pub(crate) fn is_faulty(&self, field: &str) -> bool {
        self.problems.iter().any(|problem| problem.field.as_deref() == Some(self.column(field).unwrap_or(field)))
    }

    pub(crate) fn finish<T>(self, read: T) -> Result<T, Vec<Problem>> {
        if self.problems.is_empty() { Ok(read) } else { Err(self.problems) }
    }
}
