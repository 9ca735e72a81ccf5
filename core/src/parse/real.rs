//! Probabilities with the range that latent subcategories need, in each score type.

use fearless_simd::Simd;

use super::layout::SUBCATEGORIES;
use crate::format::Plain;

/// A value for each subcategory.
pub type Vector<R> = [R; SUBCATEGORIES];

/// A number that is not negative, whose logarithm is an `S`.
pub trait Real<S>: Plain + PartialOrd {
    /// Zero, or as good as.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// The product.
    fn times(self, other: Self) -> Self;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The exponential of a score.
    fn from_score(score: S) -> Self;
    /// The logarithm.
    fn score(self) -> S;
    /// Converts the top half of an `f32`.
    fn from_half(bits: u16) -> Self;
    /// The dot product, which is the same on every processor.
    fn dot<V: Simd>(simd: V, first: Vector<Self>, second: Vector<Self>) -> Self;

    /// A sum of rows of weights, each of which is given by its square root.
    type Sums: Copy;
    /// The sum of no rows.
    const NO_SUMS: Self::Sums;
    /// Adds `factor` times a row.
    fn add_row<V: Simd>(simd: V, sums: &mut Self::Sums, roots: &Vector<u8>, factor: Self);
    /// The sums as numbers.
    fn total<V: Simd>(simd: V, sums: Self::Sums) -> Vector<Self>;

    /// A vector in the form that is quickest to multiply by many rows.
    type Aligned;
    /// Gives a vector that form.
    fn align<V: Simd>(simd: V, values: Vector<Self>) -> Self::Aligned;
    /// The dot product with a row.
    fn dot_row<V: Simd>(simd: V, values: &Self::Aligned, roots: &Vector<u8>) -> Self;

    /// `sums + values * factor`.
    #[inline(always)]
    fn add_scaled<V: Simd>(_: V, mut sums: Vector<Self>, values: Vector<Self>, factor: Self) -> Vector<Self> {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.plus(value.times(factor)));
        sums
    }
}

#[cfg(feature = "float")]
mod float {
    use fearless_simd::prelude::*;
    use fearless_simd::{f32x16, u32x16};

    use super::{Real, Vector};
    use crate::hmm::LogScore;

    impl Real<f32> for f32 {
        const ZERO: f32 = 0.0;
        const ONE: f32 = 1.0;

        #[inline(always)]
        fn times(self, other: f32) -> f32 {
            self * other
        }
        #[inline(always)]
        fn plus(self, other: f32) -> f32 {
            self + other
        }
        #[inline(always)]
        fn from_score(score: f32) -> f32 {
            LogScore::exp(if score > 80.0 { 80.0 } else { score })
        }
        #[inline(always)]
        fn score(self) -> f32 {
            <f32 as LogScore>::ln(self)
        }
        #[inline(always)]
        fn from_half(bits: u16) -> f32 {
            f32::from_bits(u32::from(bits) << 16)
        }
        #[inline(always)]
        fn add_scaled<V: Simd>(simd: V, sums: Vector<f32>, values: Vector<f32>, factor: f32) -> Vector<f32> {
            f32x16::load_array(simd, values).mul_add(factor, f32x16::load_array(simd, sums)).into()
        }
        #[inline(always)]
        fn dot<V: Simd>(simd: V, first: Vector<f32>, second: Vector<f32>) -> f32 {
            (f32x16::load_array(simd, first) * f32x16::load_array(simd, second)).reduce_sum()
        }

        /// Taking turns between two sums halves the wait for each addition.
        type Sums = [Vector<f32>; 2];
        const NO_SUMS: Self::Sums = [[0.0; _]; 2];
        #[inline(always)]
        fn add_row<V: Simd>(simd: V, sums: &mut Self::Sums, roots: &Vector<u8>, factor: f32) {
            *sums = [sums[1], Self::add_scaled(simd, sums[0], squares(simd, roots), factor)];
        }
        #[inline(always)]
        fn total<V: Simd>(simd: V, sums: Self::Sums) -> Vector<f32> {
            Self::add_scaled(simd, sums[0], sums[1], 1.0)
        }

        type Aligned = Vector<f32>;
        #[inline(always)]
        fn align<V: Simd>(_: V, values: Vector<f32>) -> Vector<f32> {
            values
        }
        #[inline(always)]
        fn dot_row<V: Simd>(simd: V, values: &Vector<f32>, roots: &Vector<u8>) -> f32 {
            Self::dot(simd, squares(simd, roots), *values)
        }
    }

    #[inline(always)]
    fn squares<V: Simd>(simd: V, roots: &Vector<u8>) -> Vector<f32> {
        let wide: fearless_simd::i32x16<V> = u32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| roots[lane].into(),
        )
        .bitcast();
        let roots: f32x16<V> = wide.to_float();
        (roots * roots).into()
    }
}
