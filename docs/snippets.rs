//! Makes each Rust block of the README and the manual a doctest.

#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("corrections.md")]
    mod corrections {}
    #[doc = include_str!("custom-scorers.md")]
    mod custom_scorers {}
    #[doc = include_str!("meaning.md")]
    mod meaning {}
    #[doc = include_str!("settings.md")]
    mod settings {}
}

#[test]
fn every_page_with_rust_is_listed() {
    for entry in std::fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap() {
        let name = entry.as_ref().unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") && std::fs::read_to_string(entry.unwrap().path()).unwrap().contains("```rust") {
            assert!(include_str!("snippets.rs").contains(&format!("include_str!({name:?})")), "{name} is not listed");
        }
    }
}
