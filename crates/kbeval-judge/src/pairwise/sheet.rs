//! The blind sheet on which people compare the replies.

use std::collections::HashMap;
use std::path::Path;

use kbeval_case::{Problem, Problems, Turn};
use kbeval_sheet::Table;

use super::judge::Winner;
use super::{Bout, Pair, Pairs, Preferences};
use crate::JudgeError;
use crate::calls::hash;

const HEADER: [&str; 8] = ["to_decide", "winner", "note", "question", "first", "second", "expected", "item"];

impl Pair {
    /// A name that holds while both replies do, and whether the run's reply stands first. Neither shows the other.
    fn item(&self) -> Option<(String, bool)> {
        let [before, after] = self.replies.as_ref().filter(|_| self.differs())?;
        let hash = hash([&self.case.id, &self.repeat.to_string(), &before.text, &after.text].map(String::as_str));
        Some((format!("#{}", &hash[..12]), hash.as_bytes()[63] < b'8'))
    }
}

impl Pairs {
    /// A sheet of the pairs whose replies differ, for people to put first, second or tie under `winner`.
    ///
    /// Nothing on it says which run a reply is from.
    pub fn table(&self, question: &str) -> Table {
        let row = |pair: &Pair| {
            let (item, run_is_first) = pair.item()?;
            let [before, after] = pair
                .replies
                .as_ref()?
                .each_ref()
                .map(|reply| reply.text.chars().take(Table::LONGEST_CELL).collect::<String>());
            let (first, second) = if run_is_first { (after, before) } else { (before, after) };
            let asked = format!("{}\n{}", Turn::transcript(&pair.case.history), pair.case.question).trim().to_owned();
            let to_decide = format!("{question} Write first, second or tie under `winner`.");
            Some([to_decide, String::new(), String::new(), asked, first, second, pair.case.answer_key(), item])
        };
        Table::new(HEADER, self.pairs.iter().filter_map(row))
    }

    /// People's verdicts, from copies of the [sheet](Self::table). Of several on one pair, the side with more votes wins.
    pub fn rated(&self, sheets: &[impl AsRef<Path>]) -> Result<Preferences, JudgeError> {
        let items: HashMap<String, (usize, bool)> = self
            .pairs
            .iter()
            .enumerate()
            .filter_map(|(at, pair)| pair.item().map(|(item, run_is_first)| (item, (at, run_is_first))))
            .collect();
        let mut leads: Vec<Option<i64>> = vec![None; self.pairs.len()];
        let mut problems = Vec::new();
        for sheet in sheets {
            let tables = kbeval_sheet::Reader::new(|name| HEADER.contains(&name))
                .read(sheet)
                .map_err(|error| Problem::new(error.place, error.cause))?;
            let table = &tables[0];
            let column = |name: &str| {
                table
                    .header
                    .iter()
                    .position(|own| own == name)
                    .ok_or_else(|| Problem::new(&table.place, format!("no column is `{name}`")))
            };
            let (winner, item) = (column("winner")?, column("item")?);
            for row in table.rows.iter().filter(|row| !row.cell(winner).is_empty()) {
                let fault = |cause: &str| Problem::new(format_args!("{}, row {}", table.place, row.number), cause);
                match (items.get(row.cell(item)), Winner::named(row.cell(winner))) {
                    (None, _) => problems.push(fault("it is no pair of these two runs, in this order")),
                    (_, None) => problems.push(fault("`winner` must be first, second or tie")),
                    (Some((at, run_is_first)), Some(winner)) => {
                        let bout = winner.bout(*run_is_first);
                        *leads[*at].get_or_insert(0) += i64::from(bout == Bout::Win) - i64::from(bout == Bout::Loss);
                    }
                }
            }
        }
        if problems.is_empty() && leads.iter().all(Option::is_none) {
            problems.push(Problem::new("the ratings", "no row has a `winner`"));
        }
        Problems::check(problems)?;
        let bout = |lead: i64| match lead {
            1.. => Bout::Win,
            0 => Bout::Tie,
            _ => Bout::Loss,
        };
        Ok(self.tally(leads.into_iter().map(|lead| lead.map(bout)).collect()))
    }
}
