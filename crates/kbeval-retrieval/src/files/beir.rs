//! Judgments under a header, as BEIR and data frames write them.

use super::lines;

/// The names of the query's, the document's and the grade's column, without punctuation.
const NAMES: [&[&str]; 3] =
    [&["queryid", "qid"], &["corpusid", "docid", "documentid"], &["score", "relevance", "rel", "grade"]];

pub(super) struct Header {
    /// `None` where any spaces part the cells.
    separator: Option<u8>,
    columns: [usize; 3],
    width: usize,
}

impl Header {
    /// `None` when the line is no header.
    pub(super) fn read(line: &[u8]) -> Option<Self> {
        let separator = [b'\t', b',', b';'].into_iter().find(|separator| line.contains(separator));
        let bare = |name: &String| name.replace(['-', '_', ' '], "").to_lowercase();
        let names: Vec<String> = cells(line, separator).ok()?.iter().map(bare).collect();
        let columns = match NAMES.map(|known| names.iter().position(|name| known.contains(&name.as_str()))) {
            [Some(query), Some(document), Some(grade)] => [query, document, grade],
            [Some(0), ..] if names.len() == 3 => [0, 1, 2],
            _ => return None,
        };
        Some(Self { separator, columns, width: names.len() })
    }

    /// The query, the document and the grade in one line.
    pub(super) fn judgment(&self, line: &[u8]) -> Result<[String; 3], String> {
        let cells = cells(line, self.separator.filter(|separator| line.contains(separator)))?;
        // Blank cells at the end of a line are lost with its trailing space.
        if cells.len() > self.width || self.columns.iter().any(|column| *column >= cells.len()) {
            return Err(format!("expected {} fields, as in the header, found {}", self.width, cells.len()));
        }
        Ok(self.columns.map(|column| cells[column].clone()))
    }
}

fn cells(line: &[u8], separator: Option<u8>) -> Result<Vec<String>, String> {
    let text = lines::text(line.trim_ascii_end())?;
    let Some(separator) = separator else {
        return Ok(text.split_whitespace().map(|cell| cell.trim_matches('"').into()).collect());
    };
    if !text.contains('"') {
        return Ok(text.split(char::from(separator)).map(|cell| cell.trim().into()).collect());
    }
    let mut reader = csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(text.as_bytes());
    let record = reader.records().next().transpose().map_err(|error| error.to_string())?.unwrap_or_default();
    Ok(record.iter().map(|cell| cell.trim().into()).collect())
}
