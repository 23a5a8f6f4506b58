//! The nearest point that meets some linear conditions, by Hildreth's method: each condition in turn
//! pulls the point onto itself, and gives its pull back once it is no longer needed.

/// `slopes · point` must be at least `value`.
pub(super) struct Condition {
    pub slopes: Vec<f64>,
    pub value: f64,
    /// Missing it by the root of this counts as much as a distance of 1. At 0 it never gives way.
    pub softness: f64,
}

/// Distance from `start` is the sum of squares weighted by `metric`.
pub(super) fn nearest_point(start: &[f64], metric: &[f64], conditions: &[Condition]) -> Vec<f64> {
    const MOST_SWEEPS: usize = 5000;
    let norm = |condition: &Condition| {
        condition.slopes.iter().zip(metric).map(|(slope, weight)| slope * slope / weight).sum()
    };
    let norms: Vec<f64> = conditions.iter().map(norm).collect();
    let (mut point, mut pulls) = (start.to_vec(), vec![0.0; conditions.len()]);
    for _ in 0..MOST_SWEEPS {
        let mut moved: f64 = 0.0;
        for ((condition, pull), &norm) in conditions.iter().zip(&mut pulls).zip(&norms) {
            if norm < 1e-12 {
                continue;
            }
            let reached: f64 = condition.slopes.iter().zip(&point).map(|(a, b)| a * b).sum();
            let gap = (condition.value - reached - condition.softness * *pull)
                / (norm + condition.softness);
            let change = gap.max(-*pull);
            *pull += change;
            moved = moved.max((change * norm).abs());
            for ((at, slope), weight) in point.iter_mut().zip(&condition.slopes).zip(metric) {
                *at += change * slope / weight;
            }
        }
        if moved < 1e-8 {
            break;
        }
    }
    point
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_counts_only_where_it_binds() {
        let solve = |least_x| {
            let conditions = [
                Condition { slopes: vec![1.0, 1.0], value: 4.0, softness: 0.0 },
                Condition { slopes: vec![1.0, 0.0], value: least_x, softness: 0.0 },
            ];
            let point = nearest_point(&[0.0; 2], &[3.0, 1.0], &conditions);
            format!("{point:.2?}")
        };
        assert_eq!(solve(0.5), "[1.00, 3.00]");
        assert_eq!(solve(2.5), "[2.50, 1.50]");
    }
}
