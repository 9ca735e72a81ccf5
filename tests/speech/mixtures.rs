//! The quantised mixtures against their definition.

use dunnock::speech::acoustic::Gaussians;
use dunnock_core::speech::SpeechModel;
use dunnock_core::speech::mixtures::MixtureScorer;
use dunnock_core::{Fixed, Score, workspace};
use proptest::prelude::*;

use crate::support::{at_every_level, seeded};
use crate::toy::{SENONES, Toy};

fn reference(model: &Gaussians, senone: usize, features: &[f32]) -> f32 {
    let (mut total, mut first) = (0.0, 0);
    let mut parameter = model.codebook_of[senone] * model.size * features.len();
    for (stream, &width) in model.widths.iter().enumerate() {
        let mut sum = 0.0;
        for gaussian in 0..model.size {
            let mut density =
                model.weights[(senone * model.widths.len() + stream) * model.size + gaussian].exp();
            for feature in &features[first..first + width] {
                let (mean, variance) =
                    (model.means[parameter], model.variances[parameter] * dunnock::speech::WIDENING);
                density *= (-(feature - mean).powi(2) / (2.0 * variance)).exp()
                    / (std::f32::consts::TAU * variance).sqrt();
                parameter += 1;
            }
            sum += density;
        }
        (total, first) = (total + sum.ln(), first + width);
    }
    total
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn scores_are_near_the_definition_and_the_same_at_every_level(
        seed: u64,
        tied: bool,
        size in prop::sample::select(vec![1, 3, 8, 20, 70]),
        features in prop::collection::vec(-1.5..1.5f32, 9),
    ) {
        let toy = Toy::new(seed, 3, tied, size);
        let file = toy.pack();
        let model = SpeechModel::new(&file.model()).unwrap().mixtures;
        prop_assume!(model.senones() == SENONES);
        let mut memory = Box::new_uninit_slice(1 << 16);
        let mut scorer = workspace::carve(&mut memory, |arena| MixtureScorer::<Fixed>::new(arena, &model)).unwrap();
        let vector: Vec<Fixed> = features.iter().map(|&value| Fixed::from_f32(value)).collect();
        let mut results: Vec<Vec<f32>> = Vec::new();
        at_every_level(|_| {
            let (base, scores) = scorer.score(&vector);
            results.push(scores.iter().map(|score| score.plus(base).to_f32()).collect());
        });
        prop_assert!(results.iter().all(|result| *result == results[0]));
        for (senone, found) in results[0].iter().enumerate() {
            let expected = reference(&toy.acoustic.gaussians, senone, &features);
            prop_assert!((found - expected).abs() < 0.8, "{found} against {expected}");
        }
    }
}
