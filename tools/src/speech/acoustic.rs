//! An acoustic model in memory, before it is quantised.

use std::ops::Range;

use hashbrown::HashMap;

use super::FrontEnd;
use crate::words::Words;

/// Where in its word a phone stands.
pub use dunnock_core::speech::phones::Position;

/// The position of a phone in a word of `length` phones.
pub(super) fn position(index: usize, length: usize) -> Position {
    match (index == 0, index + 1 == length) {
        (true, true) => Position::Only,
        (true, false) => Position::First,
        (false, true) => Position::Last,
        (false, false) => Position::Inside,
    }
}

/// A phone between two others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Triphone {
    /// Its place in the word.
    pub position: Position,
    /// The phone itself.
    pub base: u8,
    /// The one before.
    pub left: u8,
    /// The one after.
    pub right: u8,
}

/// The model of a phone in some context.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Hmm {
    /// The senone of each state.
    pub senones: Vec<u16>,
    /// The index of its transition matrix.
    pub transitions: u16,
}

/// Which HMM serves which phone.
#[derive(Default)]
pub struct PhoneSet {
    /// The phones' names.
    pub names: Words,
    /// For each phone, whether it is silence or a noise.
    pub is_filler: Vec<bool>,
    /// The phone of silence.
    pub silence: u8,
    /// The number of senones.
    pub senones: usize,
    /// The HMMs. The first are those of the phones out of context.
    pub hmms: Vec<Hmm>,
    /// The HMM of each triphone that has one.
    pub triphones: HashMap<Triphone, u32>,
}

impl PhoneSet {
    /// The HMM of a triphone. For one that was not trained, the nearest: the same phones elsewhere in a
    /// word, then silence across the word's edges, then the phone out of context.
    pub fn nearest(&self, wanted: Triphone) -> u32 {
        use Position::*;
        let context = |phone: u8| if self.is_filler[usize::from(phone)] { self.silence } else { phone };
        let within = Triphone { left: context(wanted.left), right: context(wanted.right), ..wanted };
        let alone = Triphone {
            left: if matches!(wanted.position, First | Only) { self.silence } else { within.left },
            right: if matches!(wanted.position, Last | Only) { self.silence } else { within.right },
            ..wanted
        };
        let anywhere = |phones| {
            [wanted.position, Inside, First, Last, Only].map(|position| Triphone { position, ..phones })
        };
        let found = [within, alone].into_iter().flat_map(anywhere).find_map(|key| self.triphones.get(&key));
        found.copied().unwrap_or(wanted.base.into())
    }
}

/// Diagonal Gaussians, and how senones mix them.
pub struct Gaussians {
    /// The number of features in each stream.
    pub widths: Vec<usize>,
    /// The number of Gaussians in a stream of a codebook.
    pub size: usize,
    /// By codebook, stream, Gaussian and feature.
    pub means: Vec<f32>,
    /// In the same order.
    pub variances: Vec<f32>,
    /// The codebook of each senone. In a continuous model, each has its own.
    pub codebook_of: Vec<usize>,
    /// Natural logarithms, by senone, stream and Gaussian.
    pub weights: Vec<f32>,
}

impl Gaussians {
    pub(super) fn codebooks(&self) -> usize {
        self.means.len() / (self.size * self.widths.iter().sum::<usize>())
    }

    /// Each codebook with each of its streams, in the order of the arrays.
    pub(super) fn mixtures(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.codebooks())
            .flat_map(|codebook| (0..self.widths.len()).map(move |stream| (codebook, stream)))
    }

    /// The features of a stream.
    #[inline(always)]
    pub(super) fn stream(&self, stream: usize) -> Range<usize> {
        let before = self.widths[..stream].iter().sum();
        before..before + self.widths[stream]
    }

    /// Where the means and variances of one Gaussian are.
    #[inline(always)]
    pub(super) fn span(&self, codebook: usize, stream: usize, index: usize) -> Range<usize> {
        let (features, width) = (self.widths.iter().sum::<usize>(), self.widths[stream]);
        let start = (codebook * features + self.stream(stream).start) * self.size + index * width;
        start..start + width
    }

    /// Where the weights of a senone's stream are.
    #[inline(always)]
    pub(super) fn weights_of(&self, senone: u16, stream: usize) -> Range<usize> {
        let start = (usize::from(senone) * self.widths.len() + stream) * self.size;
        start..start + self.size
    }

    /// A model of the same shape, but with `size` Gaussians in a mixture and no meaningful values.
    pub(super) fn blank(&self, size: usize) -> Self {
        let ones = |values: &[f32]| vec![1.0; values.len() / self.size * size];
        let (means, variances, weights) = (ones(&self.means), ones(&self.variances), ones(&self.weights));
        Self {
            widths: self.widths.clone(),
            size,
            means,
            variances,
            codebook_of: self.codebook_of.clone(),
            weights,
        }
    }
}

/// All that turns audio into the scores of phones.
pub struct AcousticModel {
    /// How features are made.
    pub front_end: FrontEnd,
    /// The phones.
    pub phones: PhoneSet,
    /// For each matrix and state, the probabilities of staying, moving on and skipping a state.
    pub transitions: Vec<Vec<[f32; 3]>>,
    /// The senones.
    pub gaussians: Gaussians,
    /// The phones of the noises that may come between words, beside silence.
    pub noises: Vec<u8>,
}
