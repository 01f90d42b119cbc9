//! A folder of documents.

use std::ffi::OsStr;
use std::path::Path;

use kbeval_case::{Problem, Problems};
use walkdir::{DirEntry, WalkDir};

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

fn without_extension(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    matches!(&*extension.to_lowercase(), "md" | "markdown" | "mdx" | "txt").then_some(stem)
}

/// Reads the `.md`, `.markdown`, `.mdx` and `.txt` files in and below a folder, in the order of their ids.
///
/// Hidden files, and links to folders, are passed over.
pub fn read_documents(folder: impl AsRef<Path>) -> Result<Vec<Document>, Problems> {
    let root = folder.as_ref();
    let mut documents = Vec::new();
    let mut problems = Vec::new();
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    for entry in WalkDir::new(root).into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| Problem::new(root.display(), error))?;
        let parts: Vec<_> = entry.path().iter().skip(root.iter().count()).map(OsStr::to_string_lossy).collect();
        let name = parts.join("/");
        let Some(id) = without_extension(&name).filter(|_| !entry.file_type().is_dir()) else { continue };
        match read_text(entry.path()) {
            Ok(text) => documents.push(Document::new(id, text)),
            Err(problem) => problems.push(problem),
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

fn read_text(path: &Path) -> Result<String, Problem> {
    let place = path.display().to_string();
    let bytes = std::fs::read(path).map_err(|error| Problem::new(&place, error))?;
    let text = kbeval_sheet::decode(&bytes, &place).map_err(crate::read::record::problem)?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
