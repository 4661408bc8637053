//! Times in Rust what `checks/call_times.py` does through Python, and prints one JSON object: call -> best seconds.
//!
//! `cargo xtask bench python` runs it as `calls CSV TEXT TOKENIZER`.

use std::collections::BTreeMap;
use std::time::Instant;

use pourback::ops::tanks::CatToIndex;
use pourback::ops::{GraphBuilder, Type};
use pourback::text::{Encoder, LoadOptions, Want};
use pourback::{
    ConvertOptions, DType, DecodeOptions, Destination, FitState, PourOptions, PouredTable, Progress,
    PumpOptions, Registry, Table, Transformer, pour_in_memory,
};
use pourback_core::{Auto, NDArray};
use pourback_io::{Contents, Entry};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 3;
const ARRAY_SHAPE: [usize; 2] = [1 << 20, 32];

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Default)]
struct Times(BTreeMap<&'static str, f64>);

impl Times {
    /// Gives the result of the last run.
    fn of<T>(&mut self, call: &'static str, job: impl Fn(usize) -> Result<T>) -> Result<T> {
        let mut run = |run| {
            let (start, result) = (Instant::now(), job(run));
            let best = self.0.entry(call).or_insert(f64::INFINITY);
            *best = best.min(start.elapsed().as_secs_f64());
            result
        };
        (1..RUNS).try_for_each(|earlier| run(earlier).map(drop))?;
        run(0)
    }
}

fn main() -> Result<()> {
    let [csv, text, tokenizer, ..] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        eprintln!("this benchmark is run by `cargo xtask bench python`");
        return Ok(());
    };
    let mut times = Times::default();
    tables(&mut times, csv)?;
    texts(&mut times, &std::fs::read_to_string(text)?, tokenizer)?;
    arrays(&mut times)?;
    println!("{}", serde_json::to_string(&times.0)?);
    Ok(())
}

fn tables(times: &mut Times, csv: &str) -> Result<()> {
    let (options, progress) = (PourOptions::default(), Progress::default());
    let to_table = |poured: &PouredTable| {
        let mut table = Table::default();
        poured.pump(&PumpOptions::default(), Destination::Table(&mut table), &Auto)?;
        Ok(table)
    };
    let folder = times.of("`pour` of a file", |_| Ok(pour_in_memory(csv, &options, &Auto)?.0))?;
    times.of("`pump` to bytes", |_| {
        let mut bytes = Vec::new();
        Ok(folder.pump(&mut bytes, &Auto).map(|()| bytes)?)
    })?;
    let [numbers, categories] =
        ["numbers.npy", "categories.npy"].map(|name| folder.array(name, &Auto).ok().map(Into::into));
    let given = DecodeOptions { numbers, categories, ..DecodeOptions::default() };
    times.of("`decode` to bytes", |_| {
        let mut bytes = Vec::new();
        Ok(folder.fit().decode(&given, &mut bytes, &Auto).map(|_| bytes)?)
    })?;

    let table = to_table(&folder.into())?;
    let typed =
        times.of("`pour` of a table", |_| Ok(pour_in_memory(table.clone(), &options, &Auto)?.0.into()))?;
    times.of("`pump` to a table", |_| to_table(&typed))?;
    let fit_transform = |_| {
        let mut state = FitState::new(table.clone(), &options, &Auto)?;
        while !state.is_complete() {
            state = state.scan(table.clone(), &progress, &Auto)?;
        }
        Ok(Transformer::new(state.finish(&Auto)?.0.into())?.transform(&table, &progress, &Auto)?)
    };
    times.of("`fit_transform`", fit_transform).map(drop)
}

fn texts(times: &mut Times, text: &str, tokenizer: &str) -> Result<()> {
    let (lines, want) = (Vec::from_iter(text.split('\n')), Want { residual: true, ..Want::IDS });
    let encoders = (0..RUNS)
        .map(|_| Ok(Encoder::open(tokenizer, LoadOptions::default())?))
        .collect::<Result<Vec<_>>>()?;
    let encoded =
        times.of("`Tokenizer.encode`", |run| Ok(encoders[run].encode_batch(&lines, want, &Auto)?))?;
    times.of("`Encoded.pump`", |_| Ok(encoded.pump(encoders[0].vocabulary())?)).map(drop)
}

fn arrays(times: &mut Times) -> Result<()> {
    let values = (0..ARRAY_SHAPE.iter().product()).map(|index: usize| index as f32).collect();
    let (array, builder) = (NDArray::from_vec(values).reshape(&ARRAY_SHAPE)?, GraphBuilder::default());
    ((builder.funnel("x", Type::rows(DType::F32, [ARRAY_SHAPE[1]])) - 1.5) / 3.0).tap("y");
    let graph = builder.build()?;
    let scaled = times.of("`Graph.pour`", |_| Ok(graph.pour(&array)?))?;
    times.of("`Graph.pump`", |_| Ok(graph.pump(scaled.taps.clone(), &scaled.residual)?))?;

    let (words, builder) =
        ((0..ARRAY_SHAPE[0]).map(|row| format!("word{}", row % 1000)), GraphBuilder::default());
    let words = NDArray::from_strs(words)?;
    builder
        .funnel("x", Type::vector(DType::Str))
        .then(CatToIndex::new(words.slice_axis(0, 0..1000)?))
        .tap("y");
    let lookup = builder.build()?;
    times.of("`Graph.pour` of strings", |_| Ok(lookup.pour(&words)?))?;

    let (scratch, options, registry) = (tempfile::tempdir()?, ConvertOptions::default(), Registry::default());
    let (file, progress) = (|run: usize| scratch.path().join(format!("{run}.npy")), Progress::default());
    let contents = || Contents::from_iter([Entry::new("", array.clone())]);
    times.of("`write`", |run| Ok(options.write(contents(), &file(run), &registry, &progress, &Auto)?))?;
    times
        .of("`read`", |_| {
            Ok(options.read(&file(0), &registry, &progress, &Auto, |entry| entry.values.load(&Auto))?)
        })
        .map(drop)
}
