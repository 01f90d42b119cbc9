//! Encoding, decoder steps and sampling, on flan-t5-small and one core.
//!
//! Each benchmark adds one kind of work to the one before it, so the differences are the costs.
#![allow(missing_docs)]

use criterion::{Criterion, criterion_group, criterion_main};
use kbeval_t5::{Decoding, Prompt, T5};

fn inference(c: &mut Criterion) {
    // SAFETY: criterion has started no thread yet.
    #[allow(unsafe_code)]
    unsafe {
        kbeval_t5::claim_cores();
    }
    let model = T5::loader("google/flan-t5-small").threads(1).load().unwrap();
    let mut group = c.benchmark_group("flan-t5-small");
    group.sample_size(10);
    let mut bench = |name: &str, prompts: &[Prompt], decoding: Decoding| {
        group.bench_function(name, |bench| bench.iter(|| model.generate(prompts, &decoding)));
    };
    let long = Prompt::new("Invoices are kept for seven years, and are then deleted. ".repeat(13));
    bench("encode 170 tokens", &[long.samples("", [])], Decoding::greedy(1));

    let short = vec![Prompt::new("Go"); 20];
    let forced = |steps: usize| {
        short.iter().map(|prompt| prompt.clone().samples("", []).choices(["one ".repeat(steps)])).collect::<Vec<_>>()
    };
    bench("decode 1 step of 20 rows", &forced(1), Decoding::greedy(1));
    bench("decode 11 steps of 20 rows", &forced(11), Decoding::greedy(1));

    let mut one_token = Decoding::LAB;
    one_token.max_new_tokens = 1;
    bench("decode 1 step and sample 20 rows, top-k", &short, one_token);
    one_token.top_k = None;
    bench("decode 1 step and sample 20 rows, whole vocabulary", &short, one_token);
}

criterion_group!(benches, inference);
criterion_main!(benches);
