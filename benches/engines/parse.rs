//! Parsing with a treebank grammar, in words a second.

use criterion::{Criterion, Throughput};
use dunnock::parse::nltk;
use dunnock_core::Fixed;
use dunnock_core::parse::{Config, Grammar, ParseScore, Parser, Search};

fn bench<S: ParseScore>(
    criterion: &mut Criterion,
    name: &str,
    grammar: &Grammar,
    search: Search,
    lines: &[&str],
) {
    let config = Config { search, tokenized: true, ..Config::default() };
    let mut memory = Box::new_uninit_slice(Parser::<S>::size(grammar, &config).unwrap());
    let mut parser = Parser::<S>::new(grammar, &config, &mut memory).unwrap();
    let words = lines.iter().flat_map(|line| line.split(' ')).count();
    let mut group = criterion.benchmark_group("parse");
    group.throughput(Throughput::Elements(words as u64)).sample_size(10).bench_function(name, |bencher| {
        bencher.iter(|| lines.iter().filter_map(|line| parser.parse(line).unwrap()).count());
    });
}

pub fn benches(criterion: &mut Criterion) {
    let Some(folder) = crate::support::data("parsing/gum-pcfg") else { return };
    let file = nltk::read(&folder.join("gum.pcfg")).unwrap().grammar.pack().unwrap();
    let grammar = Grammar::new(&file.model()).unwrap();
    let text = std::fs::read_to_string(folder.join("test.input.txt")).unwrap();
    let lines: Vec<&str> = text.lines().step_by(10).collect();
    bench::<f32>(criterion, "exhaustive/f32", &grammar, Search::Exhaustive, &lines);
    bench::<Fixed>(criterion, "exhaustive/fixed", &grammar, Search::Exhaustive, &lines);
    bench::<f32>(criterion, "pruned/f32", &grammar, Search::Pruned, &lines);
}
