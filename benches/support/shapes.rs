//! Games on strips in the shapes of other engines' demos, with strips and pays made up here.

use std::fs;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// Strips of these lengths. Each paying gem `g0`, `g1`, ... comes in stacks of up to `tallest`, and
/// each of `specials` takes one stop in so many.
fn strips(lengths: &[usize], gems: u32, tallest: u32, specials: &[(&str, usize)]) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(lengths.iter().sum::<usize>() as u64);
    let strips = lengths.iter().map(|&length| {
        let mut strip = Vec::new();
        while strip.len() < length {
            let (gem, height) = (random.next_u32() % gems, 1 + random.next_u32() % tallest);
            strip.extend((0..height).map(|_| format!("g{gem}")));
        }
        strip.truncate(length);
        for (index, (name, every)) in specials.iter().enumerate() {
            strip
                .iter_mut()
                .skip(7 * index + 3)
                .step_by(*every)
                .for_each(|gem| *gem = name.to_string());
        }
        strip
    });
    format!("{:?}", strips.collect::<Vec<_>>())
}

fn paying_gems(count: u32, pays: &[u32]) -> String {
    let gem = |index| {
        let pays: Vec<_> = pays.iter().map(|pay| pay * (index + 2)).collect();
        format!("{{ name = 'g{index}', pays = {pays:?} }},\n")
    };
    (0..count).map(gem).collect::<String>() + "{ name = 'wild', role = 'wild' },"
}

/// Writes a rules file, and gives its path as a word of a command line.
pub fn saved(name: &str, rules: &str) -> String {
    let path = format!("{}/{name}.toml", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, rules).unwrap();
    format!("'{path}'")
}

/// 5×5 clusters with wilds, refill strips and ten free spins, priced in credits.
pub fn small_clusters() -> String {
    let refills = strips(&[33; 5], 7, 3, &[("wild", 8)]);
    let rules = format!(
        "name = 'small clusters'\n[[level]]\nname = 'base'\nsize = 5\nmin_group = 5\ncost = 30\nfeature = 'free'
         gem = [{} {{ name = 'star', role = 'scatter', pays = {{ 3 = 300 }}, spins = {{ 3 = 10 }} }}]
         reels = [{{ strips = {}, refill_strips = {refills} }}]
         [[feature]]\nname = 'free'\nlike = 'base'\nreels = [{{ strips = {}, refill_strips = {refills} }}]",
        paying_gems(7, &[2, 3, 5, 8, 12, 20, 30, 50]),
        strips(&[200; 5], 7, 2, &[("wild", 30), ("star", 50)]),
        strips(&[45; 5], 7, 2, &[("wild", 12)]),
    );
    saved("small-clusters", &rules)
}

/// 7×7 clusters, with cell multipliers that last through the free spins.
pub fn large_clusters() -> String {
    let rules = format!(
        "name = 'large clusters'\npays_per = 10\nmax_win = 5000\n[[level]]\nname = 'base'\nsize = 7\nmin_group = 5\nfeature = 'free'
         gem = [{} {{ name = 'star', role = 'scatter', spins = {{ 4 = 10, 5 = 12, 6 = 15 }} }}]
         reels = [{{ strips = {} }}]
         [[feature]]\nname = 'free'\nlike = 'base'\ncell_multipliers = {:?}\nkeep = ['cell_multipliers']",
        paying_gems(7, &[1, 2, 2, 2, 5, 5, 5, 5, 12]),
        strips(&[250; 7], 7, 2, &[("star", 50)]),
        (1..=100).collect::<Vec<_>>(),
    );
    saved("large-clusters", &rules)
}

/// 5×3 with 30 paylines, wilds and a scatter that clears. It has 73 million combinations of stops.
pub fn paylines() -> String {
    let line = |number: u32| [0, 1, 2, 3, 4].map(|column| 1 + number * 8 / 3_u32.pow(column) % 3);
    let rules = format!(
        "name = 'paylines'\n[[level]]\ncolumns = 5\nrows = 3\nmin_group = 3\ncost = 30\nmatch = 'paylines'
         paylines = {:?}\ngem = [{} {{ name = 'star', role = 'scatter', clears = true, pays = {{ 3 = 600 }} }}]
         reels = [{{ strips = {} }}]",
        (0..30).map(line).collect::<Vec<_>>(),
        paying_gems(8, &[1, 4, 20]),
        strips(&[35, 39, 38, 39, 36], 8, 4, &[("wild", 40), ("star", 40)]),
    );
    saved("paylines", &rules)
}
