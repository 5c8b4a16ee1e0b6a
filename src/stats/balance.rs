//! Splits weighted items evenly.

/// Deals the heaviest item to the lightest share. No share is empty.
pub fn balanced<T>(mut items: Vec<(f64, T)>, most_shares: usize) -> Vec<Vec<T>> {
    items.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut shares: Vec<(f64, Vec<T>)> =
        (0..most_shares.min(items.len())).map(|_| (0.0, Vec::new())).collect();
    for (weight, item) in items {
        if let Some((load, share)) =
            shares.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.len().cmp(&b.1.len())))
        {
            *load += weight;
            share.push(item);
        }
    }
    shares.into_iter().map(|(_, share)| share).collect()
}
