//! From cepstra to feature vectors: speech detection, mean removal, deltas and the feature transform.
//!
//! A model expects the mean of the whole utterance to be removed, which a stream cannot know. So
//! frames wait in a queue until enough speech has been heard, or the speaker pauses.

use super::tables::Term;
use super::{Frame, Tables};
use crate::workspace::Arena;
use crate::{Fixed, Score};

/// Deltas reach this many frames to each side.
const REACH: u64 = 4;
/// Frames always wait this long, so that the quiet start of a word can still be marked as speech.
const LEAD_IN: u64 = 20;
/// Sound is speech while its recent peak is this far above its floor: 6.5 dB.
const SPEECH_MARGIN: i32 = Fixed::ONE.0 * 3 / 2;
/// How far the peak falls and the floor rises in a frame.
const PEAK_FALL: i32 = Fixed::ONE.0 / 5;
const FLOOR_RISE: i32 = Fixed::ONE.0 / 100;
/// A level below this is digital silence, which says nothing about the room or the microphone.
const NO_SIGNAL: i32 = 0;
/// This many frames without speech are a pause.
const PAUSE: u32 = 20;
/// So are this many that lie this far below the recent speech, 22 dB, even if the background changes.
const LULL: u32 = 35;
const LULL_DEPTH: i32 = Fixed::ONE.0 * 5;
/// How far the level of recent speech falls in a frame.
const VOICE_FALL: i32 = Fixed::ONE.0 / 50;
/// Speech before a pause counts as at most this many frames, since the speaker may change.
const CARRIED_FRAMES: i64 = 80;
/// In unbroken speech, the past is halved when it reaches this many frames.
const MAX_FRAMES: i64 = 2000;

/// Steady sound that has lasted this long when the level rises was not the start of a word.
const LONGEST_ONSET: u64 = 40;

/// The steps of [`Vector::level`] to a factor of e in power.
pub const LEVELS_PER_NAT: u8 = 4;
/// A frame's mark has this bit for speech, and its level in the others.
const SPEECH: u8 = 1 << 7;

fn level_steps(level: i32) -> u8 {
    (level / (Fixed::ONE.0 / i32::from(LEVELS_PER_NAT))).clamp(0, i32::from(SPEECH - 1)) as u8
}

/// How the mean is estimated.
#[derive(Clone, Copy)]
pub struct Averaging {
    /// The training mean counts as this many frames.
    prior_frames: u32,
    /// A training utterance's mean includes its pauses, so each band lies this much lower than in speech alone.
    pause_dip: Fixed,
    /// Frames this far below the recent speech are left out.
    depth: i32,
    /// Until the level moves, this many frames at the start count as speech, since a clip may start in a word.
    opening_frames: u32,
}

impl Averaging {
    /// For running speech.
    pub const SENTENCES: Self =
        Self { prior_frames: 60, pause_dip: Fixed(Fixed::ONE.0 * 3 / 5), depth: i32::MAX, opening_frames: 0 };
    /// For utterances as short as a word, whose mean the silence around them would swamp.
    pub const WORDS: Self =
        Self { prior_frames: 60, pause_dip: Fixed::ONE, depth: Fixed::ONE.0 * 5, opening_frames: 70 };
}

/// Tells speech from steady sound by how much the level moves.
#[derive(Clone, Copy)]
struct Activity {
    peak: i32,
    floor: i32,
    voice: i32,
    /// The frames since the last that was speech, and since the last near the level of `voice`.
    quiet_frames: u32,
    lull_frames: u32,
}

impl Activity {
    const START: Self =
        Self { peak: 0, floor: i32::MAX / 2, voice: 0, quiet_frames: u32::MAX, lull_frames: 0 };

    fn hears_speech(&mut self, Fixed(level): Fixed) -> bool {
        self.peak = (self.peak - PEAK_FALL).max(level).max(NO_SIGNAL);
        if level > NO_SIGNAL {
            self.floor = (self.floor + FLOOR_RISE).min(level);
        }
        self.voice = (self.voice - VOICE_FALL).max(level).max(NO_SIGNAL);
        let speech = level > NO_SIGNAL && self.peak - self.floor > SPEECH_MARGIN;
        self.quiet_frames = if speech { 0 } else { self.quiet_frames.saturating_add(1) };
        self.lull_frames =
            if level > self.voice - LULL_DEPTH { 0 } else { self.lull_frames.saturating_add(1) };
        speech
    }

    fn is_paused(&self) -> bool {
        self.quiet_frames >= PAUSE || self.lull_frames >= LULL
    }
}

/// A feature vector.
pub struct Vector<'a> {
    /// The features.
    pub values: &'a [Fixed],
    /// Whether the frame is in or just before something that may be speech.
    pub speech: bool,
    /// The logarithm of its power.
    pub level: u8,
    /// The same for the loudest recent sound, which may be in a frame that is still to come.
    pub voice: u8,
}

/// Queues frames of cepstra and gives out feature vectors.
pub struct Features<'w, S> {
    tables: Tables<'w>,
    warm_up: i64,
    averaging: Averaging,
    /// What [`Averaging::pause_dip`] comes to in the first cepstrum.
    volume_offset: S,
    /// Rings of frames, and of their marks.
    cepstra: &'w mut [S],
    marks: &'w mut [u8],
    pushed: u64,
    pulled: u64,
    activity: Activity,
    /// Sums of the cepstra of `weight` frames of speech.
    sums: &'w mut [i64],
    weight: i64,
    terms: &'w mut [S],
    values: &'w mut [Fixed],
}

impl<'w, S: Score> Features<'w, S> {
    /// Takes its arrays from `arena`. Frames wait until the mean rests on `warm_up` frames of speech.
    pub fn new(arena: &mut Arena<'w>, tables: &Tables<'w>, warm_up: u32, averaging: Averaging) -> Self {
        let frames = warm_up as usize + (LEAD_IN + 2 * REACH) as usize + 1;
        let shares = tables.cosines.iter().step_by(tables.header.cepstra as usize);
        Self {
            tables: *tables,
            warm_up: warm_up.into(),
            averaging,
            volume_offset: S::from_fixed(
                shares.fold(Fixed::ZERO, |sum, &share| sum.plus(share)).times(averaging.pause_dip),
            ),
            cepstra: arena.take(frames * tables.header.cepstra as usize, S::ZERO),
            marks: arena.take(frames, 0),
            pushed: 0,
            pulled: 0,
            activity: Activity::START,
            sums: arena.take(tables.header.cepstra as usize, 0),
            weight: 0,
            terms: arena.take(tables.terms.len(), S::ZERO),
            values: arena.take(tables.features(), Fixed::ZERO),
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        (self.pushed, self.pulled, self.weight) = (0, 0, 0);
        self.activity = Activity::START;
        self.sums.fill(0);
    }

    /// The front end's settings.
    pub fn tables(&self) -> &Tables<'w> {
        &self.tables
    }

    /// How many vectors have been given out.
    pub fn position(&self) -> u64 {
        self.pulled
    }

    fn slot(&self, frame: u64) -> usize {
        (frame % self.marks.len() as u64) as usize
    }

    /// Adds a frame. Call [`Self::pull`] until it gives nothing before adding another.
    pub fn push(&mut self, frame: &Frame<S>) {
        let (slot, width) = (self.slot(self.pushed), self.sums.len());
        self.cepstra[slot * width..][..width].copy_from_slice(frame.cepstra);
        let before = self.activity;
        self.marks[slot] = level_steps(frame.level.0);
        if self.activity.hears_speech(frame.level) {
            if before.quiet_frames == u32::MAX && self.pushed >= LONGEST_ONSET && frame.level.0 > before.voice
            {
                self.end_opening(&before);
            }
            self.marks[slot] |= SPEECH;
            if before.quiet_frames > 0 {
                for earlier in self.pushed.saturating_sub(LEAD_IN)..self.pushed {
                    self.marks[self.slot(earlier)] |= SPEECH;
                }
            }
            if !self.activity.is_paused()
                && self.activity.voice.saturating_sub(frame.level.0) < self.averaging.depth
            {
                self.learn(frame.cepstra, before.is_paused());
            }
        } else if self.activity.quiet_frames == u32::MAX {
            if self.pushed < self.averaging.opening_frames.into() {
                self.marks[slot] |= SPEECH;
                self.learn(frame.cepstra, false);
            } else {
                self.end_opening(&before);
            }
        }
        self.pushed += 1;
    }

    /// The stream has opened with steady sound, which would look like speech once its mean is removed.
    fn end_opening(&mut self, activity: &Activity) {
        let has_faded = activity.voice - activity.floor > SPEECH_MARGIN;
        if self.weight > 0 && !has_faded {
            self.marks.iter_mut().for_each(|mark| *mark &= !SPEECH);
        }
        self.weight = 0;
        self.sums.fill(0);
    }

    fn learn(&mut self, cepstra: &[S], after_pause: bool) {
        let kept = match self.weight {
            weight if after_pause => weight.min(CARRIED_FRAMES),
            MAX_FRAMES => MAX_FRAMES / 2,
            weight => weight,
        };
        for (sum, cepstrum) in self.sums.iter_mut().zip(cepstra) {
            if kept < self.weight {
                *sum = *sum * kept / self.weight;
            }
            *sum += i64::from(cepstrum.to_fixed().0);
        }
        self.weight = kept + 1;
    }

    fn mean(&self, cepstrum: usize) -> S {
        let prior_frames = i64::from(self.averaging.prior_frames);
        // The first cepstrum follows the volume, of which the training speech says nothing.
        let (prior, frames) = match self.tables.usual_mean.get(cepstrum) {
            _ if self.tables.header.remove_mean == 0 => return S::ZERO,
            Some(usual) if cepstrum > 0 => (i64::from(usual.0) * prior_frames, prior_frames),
            _ => (0, 0),
        };
        S::from_fixed(Fixed(((self.sums[cepstrum] + prior) / (self.weight + frames).max(1)) as i32))
            .minus(if cepstrum == 0 { self.volume_offset } else { S::ZERO })
    }

    /// The next vector, if it is ready. Once the audio has `ended`, all are.
    pub fn pull(&mut self, ended: bool) -> Option<Vector<'_>> {
        let waiting = self.pushed - self.pulled;
        let opened = self.pushed > self.averaging.opening_frames.into();
        let settled = self.weight >= self.warm_up || self.activity.is_paused() && opened;
        let full = waiting + REACH >= self.marks.len() as u64;
        if waiting == 0 || !(ended || full || settled && waiting > LEAD_IN) {
            return None;
        }
        self.compute_terms();
        self.apply_transform();
        self.pulled += 1;
        let (mark, voice) = (self.marks[self.slot(self.pulled - 1)], level_steps(self.activity.voice));
        Some(Vector { values: self.values, speech: mark & SPEECH != 0, level: mark & !SPEECH, voice })
    }

    fn compute_terms(&mut self) {
        let rows: [usize; 2 * REACH as usize + 1] = core::array::from_fn(|offset| {
            let frame = (self.pulled + offset as u64).saturating_sub(REACH).min(self.pushed - 1);
            self.slot(frame) * self.sums.len()
        });
        for (index, term) in self.tables.terms.iter().enumerate() {
            let cepstrum = usize::from(term.cepstrum);
            let at = |offset: isize| self.cepstra[rows[(REACH as isize + offset) as usize] + cepstrum];
            self.terms[index] = match term.kind {
                Term::STATIC => at(0).minus(self.mean(cepstrum)),
                Term::DELTA => at(2).minus(at(-2)),
                Term::LONG_DELTA => at(4).minus(at(-4)),
                _ => at(3).minus(at(-1)).minus(at(1).minus(at(-3))),
            };
        }
    }

    fn apply_transform(&mut self) {
        let mut rows = self.tables.transform.chunks_exact(self.terms.len());
        for (index, value) in self.values.iter_mut().enumerate() {
            let product = |row: &[Fixed]| {
                let products =
                    self.terms.iter().zip(row).map(|(term, &weight)| term.times(S::from_fixed(weight)));
                products.fold(S::ZERO, S::plus)
            };
            *value = rows.next().map_or_else(|| self.terms[index], product).to_fixed();
        }
    }
}
