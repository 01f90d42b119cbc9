//! Remarks on a file.

/// Each is made once.
#[derive(Default)]
pub(crate) struct Notes {
    /// With whether it may bear on a verdict.
    remarks: Vec<(String, bool)>,
}

impl Notes {
    /// What was inferred.
    pub(crate) fn add(&mut self, note: impl Into<String> + AsRef<str>) {
        self.push(note, false);
    }

    /// What may turn a check off, or change what it checks.
    pub(crate) fn warn(&mut self, warning: impl Into<String> + AsRef<str>) {
        self.push(warning, true);
    }

    fn push(&mut self, text: impl Into<String> + AsRef<str>, is_warning: bool) {
        if self.remarks.len() < 100 && self.remarks.iter().all(|(earlier, _)| earlier != text.as_ref()) {
            self.remarks.push((text.into(), is_warning));
        }
    }

    pub(crate) fn of(&self, file: &str) -> Vec<String> {
        self.remarks.iter().map(|(note, _)| format!("{file}: {note}")).collect()
    }

    pub(crate) fn warnings_of(&self, file: &str) -> Vec<String> {
        self.remarks.iter().filter(|(_, is_warning)| *is_warning).map(|(note, _)| format!("{file}: {note}")).collect()
    }
}

/// The first few of some places, and how many more there are.
pub(crate) fn some_of(places: &[String]) -> String {
    match places.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => places.join(", "),
    }
}
