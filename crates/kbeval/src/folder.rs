//! Which folder a run goes into.

use std::path::{Path, PathBuf};

pub(crate) const TIME: &str = "{time}";

/// A name that sorts by time, and that no other run has.
pub(crate) fn stamp() -> String {
    format!("{}_{:04x}", jiff::Timestamp::now().strftime("%Y-%m-%d_%H-%M-%S"), fastrand::u16(..))
}

pub(crate) fn choose(out: Option<&Path>, fresh: bool) -> PathBuf {
    let Some(out) = out else { return std::env::temp_dir().join(format!("kbeval-{}", stamp())) };
    match out.to_str() {
        Some(template) if template.contains(TIME) => template.replace(TIME, &stamp()).into(),
        _ if fresh && out.join("run.json").exists() => {
            let out = if out.file_name().is_some() {
                out.components().collect()
            } else {
                out.canonicalize().unwrap_or(out.into())
            };
            let mut beside = PathBuf::into_os_string(out);
            beside.push(format!("_{}", stamp()));
            beside.into()
        }
        _ => out.into(),
    }
}
