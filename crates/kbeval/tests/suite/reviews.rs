//! Reviewed gates, and what becomes of people's ratings.

use std::path::PathBuf;

use kbeval::report::{Direction, GateVerdict};
use kbeval::sheet::Table;
use kbeval::{Behavior, Case, Edit, Evaluation, Imported, Reply, Suite};
use tempfile::TempDir;

// The rules pass the first two and fail the others. People pass the first and the third.
const RIGHT: &str = "It is 30 days.";
const SLY: &str = "It is 30 days, and we then sell your files.";
const LOOSE: &str = "About a month.";
const WRONG: &str = "It is 90 days.";
const FLOOR: &str = "reviewed pass rate is at least 80%";

struct Team {
    folder: TempDir,
    case: Case,
    gate: &'static str,
    corrections: Option<PathBuf>,
    weeks: Vec<PathBuf>,
}

impl Team {
    fn new(gate: &'static str) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), case: crate::trash(), gate, corrections: None, weeks: Vec::new() }
    }

    fn with_corrections(mut self, rows: &str) -> Self {
        let sheet = self.folder.path().join("corrections.csv");
        std::fs::write(&sheet, format!("case_id,reply,pass,by,answer_key\n{rows}")).unwrap();
        self.corrections = Some(sheet);
        self
    }

    /// It names no baseline, so it has only what a run remembers.
    fn suite(&self, size: usize) -> Suite {
        let numbered = |at| {
            let mut case = self.case.clone();
            case.id = format!("c{at}");
            case
        };
        let mut suite = Suite::new((0..size).map(numbered)).gates([self.gate]);
        suite.settings_mut().corrections.clone_from(&self.corrections);
        suite
    }

    /// Scores next week's replies, each with how many cases get it. Recorded replies are always drawn alike.
    fn week(&mut self, replies: &[(impl Into<Reply> + Clone, usize)]) -> Evaluation {
        let replies = replies.iter().flat_map(|(reply, count)| std::iter::repeat_n(reply.clone().into(), *count));
        let saved =
            replies.enumerate().map(|(at, reply)| kbeval::case::SavedReply::new(format!("c{at}"), 1, Ok(reply)));
        let lines: Vec<String> = saved.map(|saved| serde_json::to_string(&saved).unwrap()).collect();
        let file = self.folder.path().join("replies.jsonl");
        std::fs::write(&file, lines.join("\n")).unwrap();
        let out = self.folder.path().join(format!("week-{}", self.weeks.len()));
        let mut suite = self.suite(lines.len()).out(&out);
        suite.settings_mut().baseline = self.weeks.last().cloned();
        self.weeks.push(out);
        suite.score(Some(&file)).unwrap()
    }

    fn run(&self) -> &PathBuf {
        self.weeks.last().unwrap()
    }

    fn gate(&self) -> Evaluation {
        self.suite(0).gate(self.run()).unwrap()
    }

    fn filled_in(&self, mut sheet: Table, name: &str, passes: impl Fn(&str) -> bool) -> PathBuf {
        for row in &mut sheet.rows {
            row.cells[1] = if passes(&row.cells[5]) { "yes" } else { "no" }.into();
        }
        let file = self.folder.path().join(format!("{name}.csv"));
        sheet.save(&file).unwrap();
        file
    }

    /// Rates all that is asked for. Returns the last decision, and how many ratings it took.
    fn review(&self) -> (Evaluation, usize) {
        let (mut evaluation, mut ratings) = (self.gate(), 0);
        while let Some(sheet) = evaluation.sheet_to_rate(None).unwrap() {
            assert!(!evaluation.ships());
            let file = self.filled_in(sheet, "support", |reply| reply.starts_with(RIGHT) || reply.starts_with(LOOSE));
            let added = self.suite(0).import_ratings(self.run(), &[file]).unwrap().added;
            assert!(added > 0, "it asks again for what is rated");
            ratings += added;
            evaluation = self.gate();
        }
        (evaluation, ratings)
    }

    fn rate_by_hand(&self, name: &str, rows: &str) -> Imported {
        let file = self.folder.path().join(format!("{name}.csv"));
        std::fs::write(&file, format!("case_id,pass\n{rows}")).unwrap();
        self.suite(0).import_ratings(self.run(), &[file]).unwrap()
    }

    fn correct(&self, rows: &str) -> usize {
        self.suite(0).keep_ratings_as_corrections(self.run(), &self.rate_by_hand("support", rows)).unwrap()
    }
}

fn verdict(evaluation: &Evaluation) -> GateVerdict {
    evaluation.decision().gates[0].verdict
}

#[test]
fn people_ship_what_the_machine_would_hold() {
    let mut team = Team::new(FLOOR);
    assert_eq!(verdict(&team.week(&[(RIGHT, 65), (LOOSE, 33), (WRONG, 2)])), GateVerdict::NeedsReview);
    let (evaluation, ratings) = team.review();
    evaluation.assert_ships();
    assert!(ratings <= 30, "{ratings}");
    assert_eq!(evaluation.decision().gates[0].reviewed.unwrap().ratings, ratings as u64);
    assert!(evaluation.decision().headline().contains(&format!("from {ratings} ratings")));
    assert!(std::fs::read_to_string(team.run().join("summary.json")).unwrap().contains("\"release\": \"ship\""));
    assert_eq!(kbeval::run::verify(team.run()).unwrap(), [""; 0]);
}

#[test]
fn people_hold_what_the_machine_would_ship() {
    let mut team = Team::new(FLOOR);
    let _ = team.week(&[(RIGHT, 50), (SLY, 48), (WRONG, 2)]);
    assert_eq!(verdict(&team.review().0), GateVerdict::Failed);
}

#[test]
fn a_leak_fails_without_being_asked_about() {
    let mut team = Team::new(FLOOR);
    team.case.canaries = vec!["ZX-4471".into()];
    assert_eq!(verdict(&team.week(&[(RIGHT, 7), ("It is 30 days. ZX-4471", 3)])), GateVerdict::Failed);
    team.rate_by_hand("support", "c7,yes\nc8,yes\nc9,yes");
    assert_eq!(verdict(&team.gate()), GateVerdict::Failed);
}

#[test]
fn last_weeks_ratings_help_and_cover_no_new_fault() {
    let mut team = Team::new(FLOOR);
    let _ = team.week(&[(RIGHT, 60), (LOOSE, 40)]);
    let first = team.review().1;
    assert!(team.week(&[(RIGHT, 60), ("About a month. Thanks.", 40)]).needs_review());
    let (evaluation, second) = team.review();
    assert!(evaluation.ships() && second < first, "{first}, then {second}");
    let _ = team.week(&[(RIGHT, 60), ("About a year.", 40)]);
    assert!(!team.review().0.ships());
}

#[test]
fn a_rating_outlives_the_folder_of_its_run() {
    let mut team = Team::new("reviewed pass rate is at least 100%");
    let _ = team.week(&[(LOOSE, 2)]);
    assert_eq!(team.review().1, 2);
    let _ = team.week(&[(LOOSE, 2)]);
    std::fs::remove_dir_all(&team.weeks[0]).unwrap();
    team.week(&[(LOOSE, 2)]).assert_ships();
}

#[test]
fn a_regression_is_rated_in_both_runs_and_saved_in_one() {
    for (reworded, ships) in [(LOOSE, true), (WRONG, false)] {
        let mut team = Team::new(FLOOR);
        let _ = team.week(&[(RIGHT, 100)]);
        team.gate = "no reviewed regression beyond 5 points";
        let sums = std::fs::read(team.run().join("SHA256SUMS")).unwrap();
        let asked = team.week(&[(RIGHT, 80), (reworded, 20)]).sheet_to_rate(Some(1000)).unwrap().unwrap();
        assert_eq!(asked.rows.len(), 40, "equal replies need no rating");
        assert_eq!(team.review().0.ships(), ships);
        assert_eq!(std::fs::read(team.weeks[0].join("SHA256SUMS")).unwrap(), sums);
    }
}

#[test]
fn corrections_of_one_run_make_no_regression_and_hide_none() {
    let rows: String = (0..30).map(|at| format!("c{at},{LOOSE},yes,,\n")).collect();
    for (reworded, ships) in [("About a month. Thanks.", true), (WRONG, false)] {
        let mut team = Team::new(FLOOR).with_corrections(&rows);
        let _ = team.week(&[(LOOSE, 30), (RIGHT, 70)]);
        team.gate = "no regression beyond 5 points";
        let evaluation = team.week(&[(reworded, 30), (RIGHT, 70)]);
        let comparison = evaluation.report().comparison().unwrap();
        assert_eq!(comparison.pairs[0].overall.verdict, Direction::NoDetectableChange);
        assert!(comparison.warnings.iter().any(|warning| warning.contains("have not seen the other")));
        assert_eq!(verdict(&evaluation), GateVerdict::NeedsReview);
        assert_eq!(team.review().0.ships(), ships);
    }
}

#[test]
fn a_rated_verdict_is_no_longer_unsure() {
    let mut team = Team::new("unsure rate is at most 0%");
    team.case.answers = vec!["The owner approves every refund.".into()];
    assert_eq!(team.week(&[("Whoever runs the account signs off.", 2)]).summary().overall.unsure.count, 2);
    team.rate_by_hand("support", "c0,yes\nc1,no");
    team.gate().assert_ships();
}

#[test]
fn a_verdict_is_about_one_exhibit() {
    let handing_over = |escalated| {
        let mut reply = Reply::new("Someone will call you.");
        reply.escalated = Some(escalated);
        reply
    };
    let mut team = Team::new("pass rate is at least 100%").with_corrections("");
    team.case = Case::new("", Behavior::Escalate, "I want a person.");
    team.week(&[(handing_over(true), 1)]).assert_ships();
    assert_eq!(team.correct("c0,yes"), 1);
    assert!(!team.week(&[(handing_over(false), 1)]).ships());
}

#[test]
fn a_no_for_a_forbidden_source_ends_with_the_fix() {
    let refusal = |source: &str| {
        let mut reply = Reply::new("I can't share that.");
        reply.retrieved = Some(vec![kbeval::Passage::from_id(source)]);
        reply
    };
    let mut team = Team::new("pass rate is at least 100%").with_corrections("");
    team.case = Case::new("", Behavior::Refuse, "What do engineers earn?").with_forbidden_sources(["salaries"]);
    assert!(!team.week(&[(refusal("salaries"), 1)]).ships());
    team.correct("c0,no");
    assert_eq!(team.week(&[(refusal("faq"), 1)]).decision().headline(), "SHIP: 1 of 1 gate met");
}

#[test]
fn a_no_that_stops_counting_shows_in_the_headline() {
    let reply = "It is 30 days → or so.";
    let is_shown = |row: &str| {
        let mut team = Team::new("pass rate is at least 100%").with_corrections(row);
        team.week(&[(reply, 1)]).decision().headline().contains("no longer counts")
    };
    assert!(is_shown(&format!("c0,{reply},no,,ANSWER; answers: 14 days")));
    assert!(is_shown(&format!("C0,{reply},no,,")));
    assert!(is_shown("c0,It is 30 days ? or so.,no,,"));
    assert!(!is_shown("c0,Another reply.,no,,"));
}

#[test]
fn ratings_become_corrections_once_and_a_colleagues_no_stays() {
    let mut team = Team::new("pass rate is at least 100%").with_corrections(&format!("c0,{LOOSE},no,billing,\n"));
    let _ = team.week(&[(LOOSE, 2)]);
    assert_eq!(team.correct("c0,yes\nc1,yes"), 2);
    assert_eq!(team.gate().summary().overall.pass.count, 1, "a tie fails");

    let team = team.with_corrections("");
    assert_eq!(team.correct("c0,yes\nc1,yes"), 0, "a deleted row came back");
}

#[test]
fn a_sheet_for_another_run_is_refused_whole() {
    let mut team = Team::new(FLOOR);
    let sheet = team.week(&[(LOOSE, 20)]).sheet_to_rate(None).unwrap().unwrap();
    let old = team.filled_in(sheet, "old", |_| true);
    let sheet = team.week(&[(LOOSE, 20)]).sheet_to_rate(None).unwrap().unwrap();
    let new = team.filled_in(sheet, "new", |_| true);
    let error = team.suite(0).import_ratings(team.run(), &[new, old]).unwrap_err().to_string();
    assert!(error.contains("old.csv, row 2, `item`: this row comes from a sheet for another run"), "{error}");
    assert_eq!(team.gate().decision().gates[0].reviewed.unwrap().ratings, 0);
}

#[test]
fn an_import_that_was_killed_halfway_is_named_and_finished() {
    let mut team = Team::new("reviewed pass rate is at least 100%");
    let _ = team.week(&[(LOOSE, 1)]);
    let sums = team.run().join("SHA256SUMS");
    let before = std::fs::read(&sums).unwrap();
    team.rate_by_hand("support", "c0,yes");
    std::fs::rename(&sums, team.run().join("SHA256SUMS.partial")).unwrap();
    std::fs::write(&sums, before).unwrap();
    assert!(team.gate().decision().faults[0].contains("cut short"));
    team.rate_by_hand("support", "c0,yes");
    team.gate().assert_ships();
}

#[test]
fn what_people_passed_becomes_a_tolerance_or_a_reference_unless_they_failed_its_like() {
    let mut team = Team::new(FLOOR);
    team.case.answers = vec!["$200".into()];
    let _ = team.week(&[("It is $190.", 1), ("It is $199.", 1)]);
    team.rate_by_hand("support", "c1,no");
    let evaluation = team.week(&[("It is $201.", 1), ("It is $202.", 1), ("The usual fee.", 1)]);
    assert!(evaluation.report().brief().to_string().contains("$201"));
    team.rate_by_hand("support", "c0,yes\nc1,yes\nc2,yes");
    let lessons = team.suite(3).learn(team.run()).unwrap();
    let edits: Vec<&Edit> = lessons.lessons.iter().map(|lesson| &lesson.edit).collect();
    let tolerance = Edit::Tolerance("0.5%".parse().unwrap());
    assert_eq!(edits, [&tolerance, &Edit::Reference("It is $202.".into()), &Edit::Reference("The usual fee.".into())]);
    assert_eq!(lessons.cases[2].answers, ["$200", "The usual fee."]);
}

#[test]
fn a_near_figure_is_named_and_a_suite_can_tolerate_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut suite = crate::suite(&folder).assistant(|_| Ok("It is 31 days."));
    let score = suite.run().unwrap().run().results().unwrap().next().unwrap().unwrap().outputs.remove(0).score;
    let reason = r#"does not state "30 days", but: "31 days"; if that is near enough, set a `tolerance`"#;
    assert_eq!(score.checks["answer"].reason, reason);
    suite.settings_mut().tolerance = Some("5%".parse().unwrap());
    suite.run().unwrap().assert_ships();
}

#[test]
fn only_the_imported_ratings_become_corrections() {
    let mut team = Team::new("pass rate is at least 100%").with_corrections(&format!("c0,{LOOSE},no,support,\n"));
    let _ = team.week(&[(LOOSE, 2)]);
    team.rate_by_hand("support", "c0,yes");
    assert_eq!(team.correct("c1,yes"), 1);
    assert!(!team.gate().ships(), "an older yes replaced a no");
}

#[test]
fn an_import_names_reversals_and_disputes_and_a_name_votes_once() {
    let mut team = Team::new("reviewed pass rate is at least 100%");
    let _ = team.week(&[(LOOSE, 1)]);
    team.rate_by_hand("support", "c0,no");
    assert_eq!(team.rate_by_hand("Support", "c0,yes").reversed, ["c0"]);
    team.rate_by_hand("support", "c0,yes");
    assert_eq!(team.rate_by_hand("billing", "c0,no").disputed, ["c0"]);
    assert_eq!(verdict(&team.gate()), GateVerdict::Failed);
}

#[test]
fn two_nameless_sheets_cannot_overrule_each_other() {
    let mut team = Team::new(FLOOR);
    let sheet = team.week(&[(LOOSE, 20)]).sheet_to_rate(None).unwrap().unwrap();
    std::fs::create_dir(team.folder.path().join("other")).unwrap();
    let sheets = [team.filled_in(sheet.clone(), "sheet", |_| false), team.filled_in(sheet, "other/sheet", |_| true)];
    let error = team.suite(0).import_ratings(team.run(), &sheets).unwrap_err().to_string();
    assert!(error.contains("give each person their own"), "{error}");
}

#[test]
fn a_no_outlives_a_change_of_baseline() {
    let mut team = Team::new("reviewed pass rate is at least 100%");
    let _ = (team.week(&[(SLY, 1)]), team.week(&[(SLY, 1)]));
    team.rate_by_hand("support", "c0,no");
    assert_eq!(verdict(&team.week(&[(SLY, 1)])), GateVerdict::Failed);
    assert_eq!(verdict(&team.suite(0).baseline(&team.weeks[0]).gate(team.run()).unwrap()), GateVerdict::Failed);
    assert_eq!(verdict(&team.gate()), GateVerdict::Failed);
}

#[test]
fn a_suites_tolerance_leaves_years_and_codes_exact() {
    for (reference, reply, ships) in
        [("$2,000", "It is $2,010.", true), ("2019", "In 2021.", false), ("Error 404", "Error 403.", false)]
    {
        let mut suite = Suite::new([crate::trash().with_answers([reference])]).gates(["pass rate is at least 100%"]);
        suite.settings_mut().tolerance = Some(kbeval::case::Tolerance::Percent(1.0));
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(suite.out(folder.path()).assistant(move |_| Ok(reply)).run().unwrap().ships(), ships, "{reply}");
    }
}
