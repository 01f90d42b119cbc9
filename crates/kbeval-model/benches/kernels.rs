//! The kernels on one core, at the shapes of T5 and DeBERTa, beside Candle's own product.
#![allow(missing_docs)]

use candle_core::{Result, Tensor};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kbeval_model::Precision;
use kbeval_model::internal::{Activation, Heads, Linear, Positions, Queries, View, gated, matrix, self_attention};

fn waves(rows: usize, width: usize) -> Tensor {
    matrix((0..rows * width).map(|at| (at as f32).sin()).collect(), width).expect("whole rows")
}

struct Nowhere;

impl Positions for Nowhere {
    fn fill(&mut self, _: usize, _: View<'_>, _: View<'_>, scores: &mut [f32]) -> Result<()> {
        scores.fill(0.0);
        Ok(())
    }
}

fn kernels(c: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("the first pool");
    for (rows, inputs, outputs) in [(168, 512, 1024), (20, 512, 32128), (256, 768, 3072)] {
        let mut group = c.benchmark_group(format!("{rows} x {inputs} by {inputs} x {outputs}"));
        group.sample_size(10).throughput(Throughput::Elements(2 * (rows * inputs * outputs) as u64));
        let (input, weight) = (waves(rows, inputs), waves(outputs, inputs));
        group.bench_function("candle", |bench| bench.iter(|| input.matmul(&weight.t()?)));
        for (name, precision) in [("f32", Precision::F32), ("q8", Precision::Q8)] {
            let layer = Linear::new(&weight, None, precision).expect("a sound layer");
            group.bench_function(name, |bench| bench.iter(|| layer.forward(&input)));
        }
    }
    let (projected, heads) = (waves(168, 3 * 384), Heads { count: 6, width: 64 });
    c.bench_function("attention over 168 tokens", |bench| {
        bench.iter(|| self_attention(&projected, &[168], heads, Queries::All, &mut Nowhere));
    });
    let halves = waves(168, 2048);
    c.bench_function("gated GELU of 168 tokens", |bench| bench.iter(|| gated(&halves, Activation::TanhGelu)));
}

criterion_group!(benches, kernels);
criterion_main!(benches);
