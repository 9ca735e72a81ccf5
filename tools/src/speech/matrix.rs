//! The little linear algebra that acoustic models need.

pub type Matrix = Vec<Vec<f64>>;

pub fn transpose(matrix: &[Vec<f64>]) -> Matrix {
    (0..matrix[0].len()).map(|column| matrix.iter().map(|row| row[column]).collect()).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn product(a: &[Vec<f64>], b: &[Vec<f64>]) -> Matrix {
    let columns = transpose(b);
    a.iter().map(|row| columns.iter().map(|column| dot(row, column)).collect()).collect()
}

/// X such that `a` X = `b`, for a positive definite `a`.
pub fn solve(a: &[Vec<f64>], b: &[Vec<f64>]) -> Matrix {
    let mut rows: Matrix = a.iter().zip(b).map(|(a, b)| [&a[..], b].concat()).collect();
    for pivot in 0..a.len() {
        let unit: Vec<f64> = rows[pivot].iter().map(|value| value / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut().zip(&unit).for_each(|(value, unit)| *value -= factor * unit);
        }
        rows[pivot] = unit;
    }
    rows.into_iter().map(|row| row[a.len()..].to_vec()).collect()
}
