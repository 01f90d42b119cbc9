//! Addresses of mail and of the web, which are right only as a whole.

use std::sync::LazyLock;

use regex::Regex;

/// Each address in `text`, without its scheme, its `www.` or a last slash.
fn addresses(text: &str) -> Vec<String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let (host, path) = (r"(?:[a-z0-9-]+\.)+[a-z]{2,}", r"(?:/[a-z0-9_.~%+-]*[a-z0-9])");
        let forms = [
            format!("([a-z0-9_.+-]+@{host})"),
            format!(r"(?:https?://(?:www\.)?|www\.)({host}{path}*)"),
            format!(r"({host}{path}+|[a-z0-9-]+\.{host})"),
        ];
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    let text = text.to_lowercase();
    let groups = ADDRESS.captures_iter(&text);
    groups.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned())).collect()
}

/// Whether `text` lacks an address that `reference` has, and gives another.
pub(crate) fn has_other_address(text: &str, reference: &str) -> bool {
    if !reference.contains(['@', '/']) && reference.matches('.').count() < 2 {
        return false;
    }
    let wanted = addresses(reference);
    if wanted.is_empty() {
        return false;
    }
    let given = addresses(text);
    wanted.iter().any(|address| !given.contains(address)) && given.iter().any(|address| !wanted.contains(address))
}
