//! The ways in which cases are sliced.

use crate::{Case, Risk, readings};

impl Case {
    /// What it has under `id`, `behavior`, `risk`, `topic`, `role`, `tag`, `group` or `owner`; `None` for any other name.
    pub fn slices(&self, dimension: &str) -> Option<Vec<&str>> {
        Some(match dimension {
            "id" => vec![&self.id],
            "behavior" => vec![self.behavior.label()],
            "risk" => self.risk.map(Risk::name).into_iter().collect(),
            "topic" => self.topic.as_deref().into_iter().collect(),
            "role" => self.role.as_deref().into_iter().collect(),
            "tag" => self.tags.iter().map(String::as_str).collect(),
            "group" => vec![self.unit()],
            "owner" => self.owner.as_deref().into_iter().collect(),
            _ => return None,
        })
    }

    /// Whether it is in one slice, whatever the letter case. A tag that may be a list counts for each of its items too.
    pub fn is_in(&self, dimension: &str, name: &str) -> bool {
        let name = name.to_lowercase();
        let is_it = |own: &str| own.trim().to_lowercase() == name;
        let has_it = |own: &str| is_it(own) || (dimension == "tag" && readings(own).into_iter().any(is_it));
        self.slices(dimension).unwrap_or_default().into_iter().any(has_it)
    }
}
