use kbeval_case::{Behavior, Case, Passage, Reply};
use kbeval_report::{Format, Gates, Report, Summary};
use kbeval_run::Run;
use kbeval_target::TargetError;

use crate::{Saved, cases, reply, run};

const HOSTILE: &str = "=2+3 </script><img src=x onerror=alert(1)> ]]> a|b *c* [d](e) \u{1b}[31m \0 \u{202e} 😀 30 days";

fn hostile() -> Saved {
    let mut case = Case::new(HOSTILE, Behavior::Answer, HOSTILE)
        .with_context([HOSTILE])
        .with_answers(["30 days"])
        .with_forbidden_claims(["img"]);
    (case.topic, case.owner) = (Some(HOSTILE.into()), Some(HOSTILE.into()));
    run(vec![case], 1, |_, _| Ok(Reply::new(HOSTILE)))
}

fn written(run: &Run, format: Format) -> Vec<u8> {
    let mut out = Vec::new();
    Report::new(run, &Gates::parse(["no wrong answers"]).unwrap(), None).unwrap().write(format, &mut out).unwrap();
    out
}

fn text(run: &Run, format: Format) -> String {
    String::from_utf8(written(run, format)).unwrap()
}

#[test]
fn users_text_stays_text_in_every_format() {
    let Saved(run, _folder) = hostile();
    for format in [Format::Text, Format::Markdown, Format::Junit] {
        assert!(!text(&run, format).contains(['\u{1b}', '\0', '\u{202e}']), "{format:?}");
    }
    let markdown = text(&run, Format::Markdown);
    assert!(markdown.contains(r"\</script\>\<img src=x onerror=alert(1)\> \]\]\> a\|b \*c\* \[d\](e)"), "{markdown}");

    let xml = text(&run, Format::Junit);
    let tests: Vec<_> = roxmltree::Document::parse(&xml)
        .unwrap()
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .map(|node| {
            (node.attribute("name").unwrap().to_owned(), node.children().any(|child| child.has_tag_name("failure")))
        })
        .collect();
    assert_eq!(tests[..2], [("the run is sound".into(), false), ("no wrong answers".into(), true)]);
    assert!(tests[2].0.starts_with("=2+3 </script><img src=x onerror=alert(1)> ]]>") && tests[2].1);

    let page = text(&run, Format::Html);
    assert_eq!((page.matches("</script>").count(), page.matches("<img").count()), (2, 0));
    let data: serde_json::Value =
        serde_json::from_str(page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0).unwrap();
    let (output, units) = (&data["rows"][0]["outputs"][0], HOSTILE.encode_utf16().count());
    assert_eq!(
        (&output["reply"]["text"], &output["checks"][0][4]),
        (&HOSTILE.into(), &serde_json::json!([units - 7, units]))
    );

    assert!(text(&run, Format::Csv).lines().nth(1).unwrap().starts_with("'=2+3"));
    let sheet =
        kbeval_sheet::Reader::new(|name| name == "case_id").parse(&written(&run, Format::Xlsx), "report").unwrap();
    assert_eq!(sheet[0].rows[0].cell(7), HOSTILE);
    let json: serde_json::Value = serde_json::from_slice(&written(&run, Format::Json)).unwrap();
    assert_eq!(
        (&json["decision"]["release"], &json["summary"]["failures"][0]["owner"]),
        (&"hold".into(), &HOSTILE.into())
    );
}

#[test]
fn with_no_gates_no_format_says_ship() {
    let Saved(run, _folder) = run(cases(2), 1, |_, _| reply(true));
    let report = Report::new(&run, &Gates::default(), None).unwrap();
    report.save_with_run().unwrap();
    assert!(report.document().to_string().starts_with("NO GATES SET"));
    assert!(std::fs::read_to_string(run.folder().join("report.html")).unwrap().contains("</span> No gates set</h1>"));
    assert!(kbeval_run::verify(run.folder()).unwrap().is_empty());
}

#[test]
fn the_summary_counts_by_hand() {
    let set = cases(4).into_iter().map(|case| case.with_expected_sources(["terms"])).collect();
    let saved = run(set, 2, |case, repeat| {
        let mut reply = match (case, repeat) {
            (0 | 1, 1) | (0, 2) => Reply::new("30 days"),
            (1, _) => Reply::new("60 days"),
            (2, _) => Reply::new("I don't know."),
            _ => return Err(TargetError::failed("timeout")),
        };
        reply.retrieved = Some(vec![Passage::from_id(if case == 1 { "terms" } else { "faq" })]);
        (reply.latency_ms, reply.cost) = (Some(100.0 * (case + 1) as f64), (case == 0).then_some(0.5));
        Ok(reply)
    });
    let summary = Summary::of(&saved.0).unwrap();
    let all = &summary.overall;
    let rates = [
        all.pass,
        all.pass_every_run,
        all.wrong,
        all.unanswered,
        all.errors,
        all.answer_rate,
        all.accuracy.unwrap(),
        all.retrieval_rates["success@1"],
    ];
    assert_eq!(
        rates.map(|rate| (rate.count, rate.total)),
        [(3, 8), (1, 4), (1, 8), (2, 8), (2, 8), (4, 8), (3, 6), (2, 8)]
    );
    assert_eq!(
        (all.pass.units, &summary.unstable_cases[..], &summary.cases_passed_without_source[..]),
        (4, &["c1".into()][..], &["c0".into()][..])
    );
    assert_eq!(
        summary.failures.iter().map(|group| (&*group.stage, group.outputs)).collect::<Vec<_>>(),
        [("search", 2), ("answer", 1), ("error", 2)]
    );
    let (latency, cost) = (all.latency.unwrap(), all.cost.unwrap());
    assert_eq!((latency.p50, latency.unknown, cost.total, cost.unknown), (200.0, 2, 1.0, 6));
    assert!(text(&saved.0, Format::Markdown).contains("search missed terms; it returned faq"));
}

#[test]
fn a_rate_that_weighs_groups_says_so() {
    let mut set = cases(4);
    set[1..].iter_mut().for_each(|case| case.group = Some("rewordings".into()));
    let Saved(run, _folder) = run(set, 1, |case, _| reply(case > 0));
    let printed = text(&run, Format::Text);
    assert!(
        printed.contains("50.0% (9.5% to 90.5%) over 2 cases or groups") && !printed.contains("3/4 50"),
        "{printed}"
    );
}
