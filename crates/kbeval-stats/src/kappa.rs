//! Agreement between two raters beyond chance.

use crate::StatsError;
use crate::error::{Result, require, same_length};

/// How much a disagreement counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weighting {
    /// All disagreements count the same.
    Plain,
    /// By their distance on the scale.
    Linear,
    /// By the square of that distance.
    Quadratic,
}

/// Cohen's kappa from a square confusion matrix, with one rater's categories as rows and the other's as columns.
///
/// Cells are counts, or sums of sampling weights. Kappa is undefined when both raters used the same single category.
///
/// ```
/// use kbeval_stats::{Weighting, cohen_kappa};
/// let kappa = cohen_kappa(&[[20.0, 5.0], [10.0, 15.0]], Weighting::Plain)?;
/// assert!((kappa - 0.4).abs() < 1e-12);
/// # Ok::<(), kbeval_stats::StatsError>(())
/// ```
pub fn cohen_kappa(matrix: &[impl AsRef<[f64]>], weighting: Weighting) -> Result<f64> {
    let size = matrix.len();
    let (mut rows, mut columns) = (vec![0.0; size], vec![0.0; size]);
    let weight = |i: usize, j: usize| match weighting {
        Weighting::Plain => f64::from(i != j),
        Weighting::Linear => i.abs_diff(j) as f64,
        Weighting::Quadratic => (i.abs_diff(j) as f64).powi(2),
    };
    let mut observed = 0.0;
    for (i, row) in matrix.iter().enumerate() {
        same_length(row.as_ref().len(), size)?;
        for (j, cell) in row.as_ref().iter().enumerate() {
            require((0.0..1e100).contains(cell), "a count", "from 0 to 1e100", *cell)?;
            rows[i] += cell;
            columns[j] += cell;
            observed += weight(i, j) * cell;
        }
    }
    let total: f64 = rows.iter().sum();
    if total == 0.0 {
        return Err(StatsError::Empty);
    }
    let cells = (0..size).flat_map(|i| (0..size).map(move |j| (i, j)));
    let expected: f64 = cells.map(|(i, j)| weight(i, j) * rows[i] * columns[j] / total).sum();
    if expected == 0.0 {
        Err(StatsError::Undefined("both raters used one category"))
    } else {
        Ok(1.0 - observed / expected)
    }
}
