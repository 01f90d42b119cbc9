//! Made-up releases, each surveyed until its gate is settled. The tests and the benchmark `survey` share them.

use kbeval_stats::{Opinion, Survey, SurveyItem};

/// Some outputs: how many, the machine's verdict, people's, and the weight of each before all are scaled to 1.
#[derive(Clone, Copy)]
pub(crate) struct Outputs(u64, bool, bool, f64);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Twist {
    None,
    /// Thirty earlier ratings of each verdict, all of which passed.
    MisleadingPast,
    /// Thirty earlier ratings of each verdict, in this week's proportions.
    TruePast,
    /// After the first round, people pick out every failure that they would pass.
    PickedPasses,
}

pub(crate) struct Release {
    pub(crate) name: &'static str,
    outputs: Vec<Outputs>,
    twist: Twist,
    floor: f64,
}

/// 200 outputs: right, wrongly passed, wrongly failed, and wrong.
fn mix([right, sly, loose, wrong]: [u64; 4], weight: f64) -> Vec<Outputs> {
    vec![
        Outputs(right, true, true, weight),
        Outputs(sly, true, false, weight),
        Outputs(loose, false, true, weight),
        Outputs(wrong, false, false, weight),
    ]
}

pub(crate) fn releases() -> Vec<Release> {
    let at_80 = |name, outputs, twist| Release { name, outputs, twist, floor: 0.8 };
    let plain = |name, counts| at_80(name, mix(counts, 1.0), Twist::None);
    // Three repeats with one text are one exhibit of three times the weight. The wrong ones are the steady ones.
    let repeats = [mix([40, 24, 12, 20], 3.0), mix([255, 6, 45, 6], 1.0)].concat();
    // 40 lone cases, where the faults are, and 10 groups of 20 rewordings.
    let groups = [mix([24, 8, 4, 4], 20.0), mix([170, 0, 30, 0], 1.0)].concat();
    let fallen = [mix([144, 20, 18, 18], 1.0), mix([150, 6, 30, 14], -1.0)].concat();
    vec![
        plain("people pass 60%, the scorer 85%", [112, 58, 8, 22]),
        plain("people pass 70%, the scorer 85%", [130, 40, 10, 20]),
        plain("people pass 76%, the scorer 85%", [140, 30, 12, 18]),
        plain("people pass 76%, the scorer 60%", [116, 4, 36, 44]),
        plain("people pass 79%, the scorer 85%", [146, 24, 12, 18]),
        at_80("76%, with three repeats", repeats, Twist::None),
        at_80("76%, with groups of 1 and of 20", groups, Twist::None),
        at_80("76%, after ratings that all passed", mix([116, 4, 36, 44], 1.0), Twist::MisleadingPast),
        at_80("60%, after ratings that all passed", mix([116, 4, 4, 76], 1.0), Twist::MisleadingPast),
        at_80("76%, and people pick the failures that they like", mix([116, 4, 36, 44], 1.0), Twist::PickedPasses),
        Release { name: "a drop of 9 points, where 5 are allowed", outputs: fallen, twist: Twist::None, floor: -0.05 },
        plain("people pass 84%, the scorer 65%", [126, 4, 42, 28]),
        plain("people pass 92%, the scorer 70%", [138, 2, 46, 14]),
        at_80("92%, after ratings that still hold", mix([138, 2, 46, 14], 1.0), Twist::TruePast),
    ]
}

impl Release {
    fn whole_weight(&self) -> f64 {
        self.outputs.iter().map(|Outputs(count, _, _, weight)| *count as f64 * weight.max(0.0)).sum()
    }

    /// What people would say if they rated everything.
    pub(crate) fn should_ship(&self) -> bool {
        let passed = self.outputs.iter().filter(|Outputs(_, _, people, _)| *people);
        passed.map(|Outputs(count, _, _, weight)| *count as f64 * weight).sum::<f64>() / self.whole_weight()
            >= self.floor
    }

    fn survey(&self, items: &[SurveyItem], truth: &[bool]) -> Survey {
        let mut survey = Survey::new(items.to_vec());
        for machine_pass in [true, false] {
            let alike: Vec<bool> =
                (0..items.len()).filter(|at| items[*at].machine_pass == machine_pass).map(|at| truth[at]).collect();
            for step in 0..30 {
                match self.twist {
                    Twist::MisleadingPast => survey.recall(machine_pass, 0, true),
                    Twist::TruePast => survey.recall(machine_pass, 0, alike[step * alike.len() / 30]),
                    Twist::None | Twist::PickedPasses => {}
                }
            }
        }
        survey
    }

    /// Whether it ships under one seed, and how many ratings the survey asked for.
    pub(crate) fn review(&self, seed: u64) -> (bool, usize) {
        let (mut items, mut truth) = (Vec::new(), Vec::new());
        for Outputs(count, machine, people, weight) in &self.outputs {
            for _ in 0..*count {
                items.push(SurveyItem::new(*machine, weight / self.whole_weight(), seed << 32 | items.len() as u64));
                truth.push(*people);
            }
        }
        let mut asked = 0;
        loop {
            let finding = self.survey(&items, &truth).test(self.floor).unwrap();
            if let Some(ships) = finding.is_met {
                return (ships, asked);
            }
            assert!(!finding.next().is_empty(), "{}: it is not settled, and asks for nothing", self.name);
            for at in finding.next() {
                items[*at].opinion = Some(Opinion::Asked(truth[*at]));
                asked += 1;
            }
            for (item, passes) in items.iter_mut().zip(&truth) {
                if self.twist == Twist::PickedPasses && *passes && !item.machine_pass {
                    item.opinion.get_or_insert(Opinion::Picked(true));
                }
            }
        }
    }
}
