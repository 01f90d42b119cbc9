//! How often a survey decides otherwise than people would, and how many ratings it takes. It prints a Markdown table.

#[path = "../tests/stats/releases.rs"]
mod releases;

const SEEDS: u32 = 1000;

fn main() {
    println!("| Release | People would | Decided otherwise | Mean ratings |\n|---|---|---|---|");
    for release in releases::releases() {
        let reviews: Vec<(bool, usize)> = (0..SEEDS).map(|seed| release.review(seed.into())).collect();
        let wrong = reviews.iter().filter(|(ships, _)| *ships != release.should_ship()).count();
        let ratings: usize = reviews.iter().map(|(_, ratings)| ratings).sum();
        println!(
            "| {} | {} | {:.1}% | {:.0} |",
            release.name,
            if release.should_ship() { "ship" } else { "hold" },
            100.0 * wrong as f64 / f64::from(SEEDS),
            ratings as f64 / f64::from(SEEDS)
        );
    }
}
