//! Whether two systems really differ: the paired bootstrap (Koehn, 2004).

use rayon::prelude::*;

use super::Metric;

/// How a system's score compares with a baseline's on the same sentences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    /// The system's score.
    pub score: f64,
    /// The baseline's.
    pub baseline: f64,
    /// Where the middle 95% of the samples have the first less the second.
    pub interval: [f64; 2],
    /// The chance of so large a difference, either way, if the systems were equally good.
    pub p_value: f64,
}

/// Draws `samples` test sets from the sentences, whose statistics are given for both systems. The same
/// input always gives the same result.
pub fn compare(
    metric: &dyn Metric,
    system: &[Vec<f64>],
    baseline: &[Vec<f64>],
    samples: usize,
) -> Comparison {
    assert!(
        system.len() == baseline.len() && !system.is_empty() && samples > 0,
        "there must be pairs to draw"
    );
    let difference = |sample: usize| {
        let (mut random, mut sums) =
            (fastrand::Rng::with_seed(sample as u64), [(); 2].map(|()| vec![0.0; system[0].len()]));
        for line in (0..system.len()).map(|_| random.u64(..system.len() as u64) as usize) {
            for (sums, statistics) in sums.iter_mut().zip([&system[line], &baseline[line]]) {
                sums.iter_mut().zip(statistics).for_each(|(sum, value)| *sum += value);
            }
        }
        metric.score(&sums[0]) - metric.score(&sums[1])
    };
    let mut differences: Vec<f64> = (0..samples).into_par_iter().map(difference).collect();
    differences.sort_by(f64::total_cmp);
    let (score, baseline) = (metric.total(system), metric.total(baseline));
    // Moved to a mean of zero, the samples show what chance alone does.
    let mean = differences.iter().sum::<f64>() / samples as f64;
    let as_large = differences
        .iter()
        .filter(|&&difference| (difference - mean).abs() >= (score - baseline).abs())
        .count();
    Comparison {
        score,
        baseline,
        interval: [differences[samples / 40], differences[samples - 1 - samples / 40]],
        p_value: (as_large + 1) as f64 / (samples + 1) as f64,
    }
}
