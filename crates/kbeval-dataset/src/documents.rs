//! A folder of documents.

use std::path::Path;

use kbeval_case::{Problem, Problems};

use crate::subset::digest;

/// One Markdown or text file of a knowledge base.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// Its path within the folder, with `/` between the parts and no extension.
    pub id: String,
    /// What it says.
    pub text: String,
}

impl Document {
    /// A document from anywhere.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), text: text.into() }
    }

    /// A hash of its words, for a case's `source_version`. Spacing and line endings do not change it.
    pub fn version(&self) -> String {
        format!("{VERSION_PREFIX}{:012x}", digest(self.text.split_whitespace()) >> 16)
    }
}

pub(crate) const VERSION_PREFIX: &str = "sha256:";

pub(crate) fn without_extension(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    matches!(&*extension.to_lowercase(), "md" | "markdown" | "mdx" | "txt").then_some(stem)
}

/// Reads the `.md`, `.markdown`, `.mdx` and `.txt` files in and below a folder, in the order of their ids.
///
/// Hidden files, and links to folders, are passed over.
pub fn read_documents(folder: impl AsRef<Path>) -> Result<Vec<Document>, Problems> {
    let (mut documents, mut problems, mut folders) =
        (Vec::new(), Vec::new(), vec![(folder.as_ref().to_owned(), String::new())]);
    while let Some((folder, prefix)) = folders.pop() {
        let entries = std::fs::read_dir(&folder)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(|error| Problem::new(folder.display(), error))?;
        for entry in entries {
            let (name, place) = (entry.file_name().to_string_lossy().into_owned(), entry.path().display().to_string());
            let read = || {
                let bytes = std::fs::read(entry.path()).map_err(|error| Problem::new(&place, error))?;
                kbeval_sheet::decode(&bytes, &place)
                    .map(|text| text.replace("\r\n", "\n").replace('\r', "\n"))
                    .map_err(crate::read::records::problem)
            };
            match without_extension(&name) {
                _ if name.starts_with('.') => {}
                _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                    folders.push((entry.path(), format!("{prefix}{name}/")))
                }
                Some(stem) => read().map_or_else(
                    |problem| problems.push(problem),
                    |text| documents.push(Document::new(format!("{prefix}{stem}"), text)),
                ),
                None => {}
            }
        }
    }
    documents.sort_by(|a, b| a.id.cmp(&b.id));
    let fault = |cause: String| Problem::new(folder.as_ref().display(), cause);
    problems.extend(
        documents
            .windows(2)
            .filter(|pair| pair[0].id == pair[1].id)
            .map(|pair| fault(format!("two files have the id {:?}; rename one", pair[0].id))),
    );
    problems.extend((documents.is_empty() && problems.is_empty()).then(|| fault("it has no .md or .txt file".into())));
    Problems::check(problems).map(|()| documents)
}
