//! Removal of steady noise, by the asymmetric filtering and temporal masking of Kim and Stern's PNCC.
//!
//! The constants are those that Sphinx models are trained with.

use super::number::COEFFICIENT_BITS;
use super::{Coefficient, Number};
use crate::Fixed;
use crate::workspace::Arena;

const fn thousandths(count: i64) -> Coefficient {
    ((count << COEFFICIENT_BITS) / 1000) as Coefficient
}

const POWER_MEMORY: Coefficient = thousandths(700);
const RISING_MEMORY: Coefficient = thousandths(995);
const FALLING_MEMORY: Coefficient = thousandths(500);
const PEAK_DECAY: Coefficient = thousandths(850);
const MASKED_SHARE: Coefficient = thousandths(200);
const MAX_GAIN: i32 = 20;
/// A band's gain is the mean of those this near to it.
const NEIGHBOURS: usize = 4;

#[derive(Clone, Copy, Default)]
struct Band<P> {
    power: P,
    noise: P,
    floor: P,
    peak: P,
}

pub struct Denoiser<'w, S: Number> {
    bands: &'w mut [Band<S::Power>],
    gains: &'w mut [S],
    started: bool,
}

impl<'w, S: Number> Denoiser<'w, S> {
    pub fn new(arena: &mut Arena<'w>, bands: usize) -> Self {
        Self { bands: arena.take(bands, Band::default()), gains: arena.take(bands, S::ZERO), started: false }
    }

    pub fn reset(&mut self) {
        self.started = false;
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn apply(&mut self, powers: &mut [S::Power]) {
        for ((band, gain), &power) in self.bands.iter_mut().zip(&mut *self.gains).zip(&*powers) {
            if !self.started {
                let noise = S::weigh(power, thousandths(1000) / MAX_GAIN);
                *band = Band { power, noise, floor: noise, peak: Default::default() };
            }
            *gain = track(band, power);
        }
        self.started = true;
        for (index, power) in powers.iter_mut().enumerate() {
            let near =
                &self.gains[index.saturating_sub(NEIGHBOURS)..self.gains.len().min(index + NEIGHBOURS + 1)];
            let sum = near.iter().fold(S::ZERO, |sum, &gain| sum.plus(gain));
            *power = S::amplify(*power, sum.times(S::from_fixed(Fixed(Fixed::ONE.0 / near.len() as i32))));
        }
    }
}

/// Updates a band's estimates, and gives the gain that leaves only its speech.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn track<S: Number>(band: &mut Band<S::Power>, power: S::Power) -> S {
    let larger = |a: S::Power, b: S::Power| if a > b { a } else { b };
    let blend = |old, new, memory| S::sum(S::weigh(old, memory), S::weigh(new, thousandths(1000) - memory));
    let envelope = |old, new| blend(old, new, if new >= old { RISING_MEMORY } else { FALLING_MEMORY });
    // The least power keeps a long digital silence from decaying into slow subnormal numbers.
    band.power = larger(blend(band.power, power, POWER_MEMORY), S::constant(Fixed(1)));
    band.noise = envelope(band.noise, band.power);
    let signal = larger(S::excess(band.power, band.noise), S::constant(Fixed::ONE));
    band.floor = envelope(band.floor, signal);
    let peak = S::weigh(band.peak, PEAK_DECAY);
    let masked = if signal < S::weigh(peak, PEAK_DECAY) { S::weigh(peak, MASKED_SHARE) } else { signal };
    band.peak = larger(peak, signal);
    let gain = S::ratio(larger(masked, band.floor), band.power);
    let (least, most) =
        (S::from_fixed(Fixed(Fixed::ONE.0 / MAX_GAIN)), S::from_fixed(Fixed(Fixed::ONE.0 * MAX_GAIN)));
    if gain > most { most } else { gain.higher(least) }
}
