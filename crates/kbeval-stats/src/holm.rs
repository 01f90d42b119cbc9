//! Correction for many tests at once.

use crate::error::{Result, share};

/// Holm's (1979) adjusted p-values, in the order given.
///
/// Rejecting each one at or below alpha keeps the chance of any false rejection within alpha.
pub fn holm(p_values: &[f64]) -> Result<Vec<f64>> {
    p_values.iter().try_for_each(|p| share("a p-value", *p))?;
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut floor = 0.0f64;
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max((p_values.len() - rank) as f64 * p_values[index]).min(1.0);
        adjusted[index] = floor;
    }
    Ok(adjusted)
}
