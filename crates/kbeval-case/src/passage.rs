//! A piece of evidence, as handed to an assistant or reported by it.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::{SourceName, lenient};

/// A passage of a document: its text, its id, or both.
///
/// In JSON a bare string is the text in a `context`, and the id in `retrieved`, `picked` and `citations`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Passage {
    /// The passage's own id.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "lenient::optional_text")]
    pub id: Option<String>,
    /// Its text; empty when only the id is known.
    #[serde(default, skip_serializing_if = "String::is_empty", deserialize_with = "text_or_null")]
    pub text: String,
    /// The document that it comes from, where that differs from `id`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "lenient::optional_text")]
    pub source: Option<String>,
    /// The search engine's score.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// What else its document is called, such as its title, address or id on the server. Only guards read these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_names: Vec<String>,
}

impl Passage {
    /// A passage with an id and a text.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: Some(id.into()), text: text.into(), ..Self::default() }
    }

    /// A passage known by its id alone.
    pub fn from_id(id: impl Into<String>) -> Self {
        Self::new(id, "")
    }

    /// The document that the passage comes from: its `source`, or else its `id`.
    pub fn document(&self) -> Option<&str> {
        self.source.as_deref().or(self.id.as_deref())
    }

    /// Whether `name` is the id of the passage or of its document.
    pub fn is_named(&self, name: &str) -> bool {
        self.id.as_deref() == Some(name) || self.source.as_deref() == Some(name)
    }

    /// Whether the passage is, or comes from, the source `name`, in any spelling that [`SourceName`] knows.
    pub fn is_from(&self, name: &str) -> bool {
        if self.is_named(name) {
            return true;
        }
        let name = SourceName::new(name);
        [&self.id, &self.source].into_iter().flatten().any(|own| SourceName::new(own).is(&name))
    }

    /// Whether its document can be told. A passage's text in the place of its id tells nothing.
    pub fn is_identified(&self) -> bool {
        let is_prose = |name: &str| {
            let words = name.split_whitespace().take(12).count();
            let unspaced = name.contains('。');
            words == 12 || unspaced || (words >= 4 && name.trim_end().ends_with(['.', '!', '…']))
        };
        self.document().is_some_and(|name| !name.trim().is_empty() && !is_prose(name))
    }
}

impl From<String> for Passage {
    /// A passage known by its text alone.
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Passage {
    /// A passage known by its text alone.
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

fn text_or_null<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(lenient::optional_text(from)?.unwrap_or_default())
}

fn read(value: Value, bare: fn(String) -> Passage) -> Result<Passage, String> {
    if !value.is_object() {
        return lenient::into_text(value).map(bare);
    }
    // An object with other field names would otherwise read as an empty passage, and hide a forbidden source.
    match Passage::deserialize(value).map_err(|error| error.to_string())? {
        passage if passage.document().is_none() && passage.text.is_empty() => {
            Err("a passage needs an `id`, a `source` or a `text`".into())
        }
        passage => Ok(passage),
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Written<'a> {
    Bare(&'a str),
    Whole(&'a Passage),
}

/// A list in which a bare string is a passage's text.
pub(crate) mod bare_text {
    use super::{Deserialize, Deserializer, Error, Passage, Serializer, Value, Written, lenient, read};

    pub(crate) fn serialize<S: Serializer>(passages: &[Passage], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(passages.iter().map(|passage| match passage {
            Passage { id: None, text, source: None, score: None, other_names } if other_names.is_empty() => {
                Written::Bare(text)
            }
            whole => Written::Whole(whole),
        }))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Passage>, D::Error> {
        lenient::items(Value::deserialize(from)?, |value| read(value, Passage::from)).map_err(Error::custom)
    }
}

/// Writes a list in which a bare string is a passage's id.
pub(crate) fn write_ids<S: Serializer>(passages: &Option<Vec<Passage>>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(passages.iter().flatten().map(|passage| match passage {
        Passage { id: Some(id), text, source: None, score: None, other_names }
            if text.is_empty() && other_names.is_empty() =>
        {
            Written::Bare(id)
        }
        Passage { id: None, text, source: None, .. } if text.is_empty() => Written::Bare(""),
        whole => Written::Whole(whole),
    }))
}

pub(crate) fn read_ids(list: Value) -> Result<Vec<Passage>, String> {
    lenient::items(list, |value| read(value, Passage::from_id))
}

/// Puts whatever else `original` calls its document, in its own fields or its `metadata`, into the `other_names` of `passage`.
///
/// Both are JSON. A guard that saw only one name would miss a source that is forbidden by another.
pub fn keep_other_names(original: &Value, passage: &mut Value) {
    const FIELDS: [&str; 15] = [
        "source",
        "title",
        "name",
        "url",
        "uri",
        "path",
        "filename",
        "file_name",
        "filepath",
        "file_path",
        "file_id",
        "doc_id",
        "document_id",
        "document_name",
        "document_title",
    ];
    if !passage.is_object() || passage.get("other_names").is_some() {
        return;
    }
    let mut names = Vec::new();
    for name in [original, &original["metadata"]].into_iter().flat_map(|holder| FIELDS.map(|field| &holder[field])) {
        if name.as_str().is_some_and(|name| !name.is_empty())
            && passage["id"] != *name
            && passage["source"] != *name
            && !names.contains(name)
        {
            names.push(name.clone());
        }
    }
    if !names.is_empty() {
        passage["other_names"] = names.into();
    }
}
