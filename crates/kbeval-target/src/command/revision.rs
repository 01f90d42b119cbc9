//! Noticing that a command's script has been edited.

use std::path::Path;

use sha2::{Digest, Sha256};

/// A larger file, such as a model's weights, is known by its size and its time of change.
const LARGEST_HASHED: u64 = 16 << 20;

/// A hash of the files that the words of `command` name; `None` if they name none.
pub(super) fn of(command: &str, folder: Option<&Path>) -> Option<String> {
    let unquoted = command.split(|c: char| c.is_whitespace() || "'\"=;&|<>()".contains(c));
    let quoted = command.split(['\'', '"']).skip(1).step_by(2);
    let mut hash = None;
    for word in unquoted.chain(quoted).filter(|word| !word.is_empty()) {
        let path = folder.unwrap_or(Path::new("")).join(word);
        let Some(file) = path.metadata().ok().filter(|file| file.is_file()) else { continue };
        let content = (file.len() <= LARGEST_HASHED).then(|| std::fs::read(&path).ok()).flatten();
        let content = content.unwrap_or_else(|| format!("{} {:?}", file.len(), file.modified().ok()).into());
        hash.get_or_insert_with(Sha256::new).update(Sha256::digest(content));
    }
    hash.map(|hash| hex::encode(hash.finalize()))
}
