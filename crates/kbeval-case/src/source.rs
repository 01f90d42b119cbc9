//! When two names mean the same document.

use percent_encoding::percent_decode_str;

const EXTENSIONS: [&str; 26] = [
    "adoc", "aspx", "csv", "doc", "docx", "eml", "epub", "htm", "html", "json", "jsonl", "markdown", "md", "mdx",
    "odt", "pdf", "php", "ppt", "pptx", "rst", "rtf", "txt", "xls", "xlsx", "xml", "yaml",
];

/// What sets a chunk's number apart from the name of its document.
const CHUNK_MARKS: [&str; 6] = ["#", "::", "_chunk", "-chunk", ":chunk", "/chunk"];

/// The name of a source, apart from letter case, extension, folder or address, and chunk.
///
/// ```
/// use kbeval_case::SourceName;
/// let same = |a, b| SourceName::new(a).is(&SourceName::new(b));
/// assert!(same("billing", "https://kb.example.com/docs/Billing.md#3"));
/// assert!(!same("eu/billing.md", "us/billing.md"));
/// assert!(SourceName::new("eu/billing.md").may_be(&SourceName::new("us/billing.md")));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceName {
    /// The host counts as the outermost one.
    folders: Vec<String>,
    stem: String,
    query: Option<String>,
    chunk: Option<String>,
}

impl SourceName {
    /// Reads an id, a file's name, a path or an address.
    pub fn new(name: &str) -> Self {
        // In a single-page site, what follows "#/" is the path.
        let name = name.trim().to_lowercase().replace('\\', "/").replace("#/", "/");
        let (name, chunk) = split_chunk(&name);
        let (path, query) = match name.split_once('?') {
            Some((path, query)) if !query.is_empty() => (path, Some(query.to_owned())),
            _ => (name, None),
        };
        let path = path.split_once("://").map_or(path, |(_, rest)| rest.trim_start_matches("www."));
        let path = percent_decode_str(path).decode_utf8_lossy();
        let mut folders: Vec<String> =
            path.split('/').filter(|part| !matches!(*part, "" | ".")).map(String::from).collect();
        let mut stem = folders.pop().unwrap_or_default();
        if let Some((short, extension)) = stem.rsplit_once('.')
            && !short.is_empty()
            && EXTENSIONS.contains(&extension)
        {
            stem.truncate(short.len());
        }
        Self { folders, stem, query, chunk: chunk.map(String::from) }
    }

    /// Whether both name one source. What only one of them gives, such as a folder or a chunk, makes no difference.
    pub fn is(&self, other: &Self) -> bool {
        let same_folder = self.folders.iter().rev().zip(other.folders.iter().rev()).all(|(own, other)| own == other);
        let same_stem = self.stem == other.stem || extends(&self.stem, &other.stem) || extends(&other.stem, &self.stem);
        same_folder && same_stem && !self.stem.is_empty() && self.has_parts_of(other)
    }

    /// Whether a guard should take them for one source: also in two folders, or with other punctuation.
    pub fn may_be(&self, other: &Self) -> bool {
        let (own, others) = (words(&self.stem), words(&other.stem));
        self.is(other) || (!own.is_empty() && own == others && self.has_parts_of(other))
    }

    /// Whether a guard should take `name` for a piece of this document: "pay_part2", "pay/index.html", "view?file=pay.pdf".
    pub(crate) fn may_hold(&self, name: &str) -> bool {
        const PIECES: [&str; 9] = ["chunk", "part", "page", "p", "section", "seg", "segment", "index", "l"];
        let is_piece = |word: &str| {
            let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
            // A longer number is likelier a year, and so another document.
            (letters.is_empty() && word.len() < 4) || PIECES.contains(&letters) || EXTENSIONS.contains(&word)
        };
        let own = words(&self.stem);
        let is_version = name.rsplit_once('.').is_some_and(|(_, end)| end.parse::<u32>().is_ok());
        if self.chunk.is_some() || self.query.is_some() || own.is_empty() || is_version {
            return false;
        }
        let name = percent_decode_str(name).decode_utf8_lossy().to_lowercase();
        let starts = name.match_indices(['/', '\\', '=']).map(|(at, _)| at + 1);
        [0].into_iter().chain(starts).any(|start| {
            let found = words(name[start..].split('&').next().unwrap_or_default());
            let Some(rest) = found.strip_prefix(&own[..]) else { return false };
            // Whatever follows "chunk" is the chunk's id.
            rest.iter().take_while(|word| **word != "chunk").all(|word| is_piece(word))
        })
    }

    fn has_parts_of(&self, other: &Self) -> bool {
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        agree(&self.query, &other.query) && agree(&self.chunk, &other.chunk)
    }
}

fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// Whether `long` is `short` with an extension that is not on the list.
fn extends(long: &str, short: &str) -> bool {
    let extension = long.strip_prefix(short).and_then(|rest| rest.strip_prefix('.'));
    extension.is_some_and(|extension| {
        (2..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_alphabetic())
    })
}

fn split_chunk(name: &str) -> (&str, Option<&str>) {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    for mark in CHUNK_MARKS {
        let Some((document, chunk)) = name.split_once(mark) else { continue };
        let chunk = chunk.trim_start_matches(['-', '_', '/', '=']);
        if !document.is_empty() && (is_number(chunk) || (mark == "#" && !chunk.is_empty())) {
            return (document, Some(chunk));
        }
    }
    // After a file's extension, any number is a chunk or a page: "pay.pdf:3", "pay.md_12".
    if let Some((document, chunk)) = name.rsplit_once([':', '_', '-'])
        && is_number(chunk)
        && document.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
    {
        return (document, Some(chunk));
    }
    (name, None)
}
