//! The HMM alignment model (Vogel, Ney and Tillmann, 1996).
//!
//! A word that comes from nothing leaves the position as it was. Positions count from 1, and 0 is the
//! start. The transitions of each pair differ and are only a table of jumps, so this does not go through
//! the general models of `dunnock_core::hmm`.

use super::positions::{EMPTY_PRIOR, Offsets, Posteriors, normalise};

/// `sums += factor * values`, which vectorises.
#[inline]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

impl Posteriors {
    pub fn forward_backward(&mut self, empty_word: bool, jumps: &Offsets, counts: &mut Offsets) {
        let (givens, length, width) = (self.givens, self.unlinked.len(), self.givens + 1);
        let stay = if empty_word { EMPTY_PRIOR } else { 0.0 };
        let jumps_from = |position: usize| jumps.starting(position as isize - 1, givens);
        self.scratch.clear();
        self.scratch.resize((length + 5) * width + length, 0.0);
        let (reached, rest) = self.scratch.split_at_mut((length + 1) * width);
        let (scales, rest) = rest.split_at_mut(length);
        let [leaving, arriving, later, earlier] = rest
            .get_disjoint_mut([0, 1, 2, 3].map(|row| row * width..(row + 1) * width))
            .expect("sized above");
        (0..width)
            .for_each(|position| leaving[position] = (1.0 - stay) / jumps_from(position).iter().sum::<f32>());

        // `reached` has a row before each word: how likely each position is, given the words so far.
        reached[0] = 1.0;
        for (place, emissions) in self.links.chunks_exact(givens).enumerate() {
            let (before, after) = reached[place * width..][..2 * width].split_at_mut(width);
            (0..width).for_each(|position| {
                add_scaled(&mut after[1..], jumps_from(position), before[position] * leaving[position])
            });
            after[1..].iter_mut().zip(emissions).for_each(|(mass, emission)| *mass *= emission);
            add_scaled(after, before, stay * self.unlinked[place]);
            scales[place] = 1.0 / after.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            after.iter_mut().for_each(|mass| *mass *= scales[place]);
        }

        // The sentence ends with a jump to just past its last word.
        (0..width)
            .for_each(|position| later[position] = jumps.starting(position as isize - 1, width)[givens]);
        let total: f32 =
            later.iter().zip(&reached[length * width..]).map(|(ending, mass)| ending * mass).sum();
        later.iter_mut().for_each(|ending| *ending /= total.max(f32::MIN_POSITIVE));
        for (place, row) in self.links.chunks_exact_mut(givens).enumerate().rev() {
            let (before, staying) =
                (&reached[place * width..][..width], stay * self.unlinked[place] * scales[place]);
            (0..givens).for_each(|given| {
                arriving[given] = std::mem::take(&mut row[given]) * later[given + 1] * scales[place]
            });
            self.unlinked[place] =
                staying * before.iter().zip(&*later).map(|(mass, later)| mass * later).sum::<f32>();
            for position in 0..width {
                let (mass, mut onward) = (before[position] * leaving[position], 0.0);
                let counts = counts.starting_mut(position as isize - 1, givens);
                for (((link, count), jump), arriving) in
                    row.iter_mut().zip(counts).zip(jumps_from(position)).zip(&*arriving)
                {
                    onward += jump * arriving;
                    *link += mass * jump * arriving;
                    *count += mass * jump * arriving;
                }
                earlier[position] = onward * leaving[position] + staying * later[position];
            }
            later.copy_from_slice(earlier);
            normalise(row, &mut self.unlinked[place], 1.0);
        }
    }
}
