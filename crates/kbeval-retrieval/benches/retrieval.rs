//! Parsing and scoring a run of 200 queries with 1,000 documents each.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kbeval_retrieval::{Evaluator, Metric, Qrels, RunFile};

fn files(c: &mut Criterion) {
    let lines = |depth: usize, line: &dyn Fn(usize, usize, usize) -> String| -> String {
        (0..200).flat_map(|query| (1..=depth).map(move |rank| line(query, query * 31 + rank * 7919, rank))).collect()
    };
    let run = lines(1000, &|query, document, rank| {
        format!("q{query} Q0 d{document} {rank} {:.4} tag\n", 99.0 - rank as f64 / 20.0)
    });
    let qrels = Qrels::parse(
        lines(10, &|query, document, rank| format!("q{query} 0 d{document} {}\n", rank % 4)).as_bytes(),
        "qrels",
    )
    .unwrap();
    let mut group = c.benchmark_group("lines");
    group.throughput(Throughput::Elements(200_000));
    group.bench_function("parse", |bench| bench.iter(|| RunFile::parse(run.as_bytes(), "run").unwrap()));
    let run = RunFile::parse(run.as_bytes(), "run").unwrap();
    let metrics = [Metric::Ndcg(10), Metric::Mrr(10), Metric::Recall(100), Metric::Map];
    group.bench_function("evaluate", |bench| bench.iter(|| Evaluator::new(metrics).evaluate(&qrels, &run)));
}

criterion_group!(benches, files);
criterion_main!(benches);
