//! Files that are whole or absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes a file beside `path`, and then puts it in its place. If that fails, `path` is left as it was.
#[doc(hidden)]
pub fn write_whole<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    // A link stays a link.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let earlier = fs::metadata(&path).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return write(&mut File::create(&path)?);
    }
    let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
    let replace = || {
        let mut file = BufWriter::new(File::create(&partial)?);
        write(&mut file)?;
        file.flush()?;
        if let Some(earlier) = earlier {
            fs::set_permissions(&partial, earlier.permissions())?;
        }
        Ok(fs::rename(&partial, &path)?)
    };
    // The first error says more than a second would.
    replace().inspect_err(|_| drop(fs::remove_file(&partial)))
}
