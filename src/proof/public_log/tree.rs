//! The Merkle tree of RFC 6962, section 2.1, without its storage.
//!
//! A proof is a list of ranges of leaves, each standing for the root of a tree of those leaves. Each
//! range splits into complete subtrees, whose hashes never change and so can be stored.

use std::ops::Range;

use sha2::{Digest as _, Sha256};

use crate::proof::receipt::Digest;

/// The `2^height` leaves that end with leaf number `last`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CompleteSubtree {
    pub height: u32,
    pub last: u64,
}

/// All that is needed to add leaves to a tree and to give its root.
#[derive(Debug, Clone, Default)]
pub(crate) struct Frontier {
    pub size: u64,
    /// The hashes of `complete_subtrees(0..size)`.
    pub hashes: Vec<Digest>,
}

fn leaf_hash(leaf: &str) -> Digest {
    Digest(Sha256::new().chain_update([0]).chain_update(leaf).finalize().into())
}

fn node_hash(left: Digest, right: Digest) -> Digest {
    let node = Sha256::new().chain_update([1]).chain_update(left.0).chain_update(right.0);
    Digest(node.finalize().into())
}

/// Splits a whole tree, or a range from a proof, into complete subtrees from left to right.
pub(crate) fn complete_subtrees(mut leaves: Range<u64>) -> Vec<CompleteSubtree> {
    let mut subtrees = Vec::new();
    while !leaves.is_empty() {
        let height = (leaves.end - leaves.start).ilog2();
        leaves.start += 1 << height;
        subtrees.push(CompleteSubtree { height, last: leaves.start - 1 });
    }
    subtrees
}

/// The root of a range, from the hashes of its complete subtrees.
pub(crate) fn root_of(subtrees: &[Digest]) -> Digest {
    let joined = subtrees.iter().copied().rev().reduce(|right, left| node_hash(left, right));
    joined.unwrap_or_else(|| Digest::of(""))
}

/// The two children of a range of at least two leaves.
fn children(leaves: &Range<u64>) -> [Range<u64>; 2] {
    let middle = leaves.start + (1 << (leaves.end - leaves.start - 1).ilog2());
    [leaves.start..middle, middle..leaves.end]
}

/// Walks from the root toward a leaf until `stop` holds. Gives the node reached, and the siblings
/// passed, lowest first.
fn descend(
    size: u64,
    leaf: u64,
    stop: impl Fn(&Range<u64>) -> bool,
) -> (Range<u64>, Vec<Range<u64>>) {
    let (mut node, mut siblings) = (0..size, Vec::new());
    while !stop(&node) {
        let [left, right] = children(&node);
        let (next, sibling) = if left.contains(&leaf) { (left, right) } else { (right, left) };
        node = next;
        siblings.push(sibling);
    }
    siblings.reverse();
    (node, siblings)
}

/// The proof that leaf `index` is in the tree of `size` leaves. `index` must be below `size`.
pub(crate) fn inclusion_proof(index: u64, size: u64) -> Vec<Range<u64>> {
    descend(size, index, |node| node.end - node.start == 1).1
}

/// The proof that the tree of `size` leaves begins with that of `old_size`, which must be no larger.
pub(crate) fn consistency_proof(old_size: u64, size: u64) -> Vec<Range<u64>> {
    let Some(last_old) = old_size.checked_sub(1) else { return Vec::new() };
    let (node, siblings) = descend(size, last_old, |node| node.end == old_size);
    // If that node is the whole old tree, the checker has its hash already.
    (node.start > 0).then_some(node).into_iter().chain(siblings).collect()
}

/// The root that an inclusion proof leads to. `None` if it has the wrong length.
pub(super) fn root_by_inclusion(
    leaf: &str,
    index: u64,
    size: u64,
    hashes: &[Digest],
) -> Option<Digest> {
    let siblings = (index < size).then(|| inclusion_proof(index, size))?;
    (siblings.len() == hashes.len()).then(|| {
        siblings.iter().zip(hashes).fold(leaf_hash(leaf), |own, (sibling, &hash)| {
            if sibling.start > index { node_hash(own, hash) } else { node_hash(hash, own) }
        })
    })
}

impl Frontier {
    /// Adds a leaf. Gives the hashes of the complete subtrees that end with it, by height.
    pub fn push(&mut self, leaf: &str) -> Vec<Digest> {
        let mut top = leaf_hash(leaf);
        let mut completed = vec![top];
        let joining = self.hashes.len() - self.size.trailing_ones() as usize;
        for left in self.hashes.drain(joining..).rev() {
            top = node_hash(left, top);
            completed.push(top);
        }
        self.hashes.push(top);
        self.size += 1;
        completed
    }

    pub fn root(&self) -> Digest {
        root_of(&self.hashes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition in RFC 6962, with no stored hashes.
    fn defined_root(leaves: Range<u64>) -> Digest {
        if leaves.end - leaves.start == 1 {
            return leaf_hash(&leaves.start.to_string());
        }
        let [left, right] = children(&leaves).map(defined_root);
        node_hash(left, right)
    }

    #[test]
    fn the_proofs_are_those_of_the_example_in_the_rfc() {
        assert_eq!(inclusion_proof(0, 7), [1..2, 2..4, 4..7]);
        assert_eq!(inclusion_proof(6, 7), [4..6, 0..4]);
        assert_eq!(consistency_proof(3, 7), [2..3, 3..4, 0..2, 4..7]);
        assert_eq!(consistency_proof(6, 7), [4..6, 6..7, 0..4]);
        assert_eq!(consistency_proof(4, 7).pop(), Some(4..7));
        assert_eq!([0, 4, 7].map(|old| consistency_proof(old, 7).len()), [0, 1, 0]);
    }

    #[test]
    fn stored_hashes_prove_each_leaf_in_its_own_place_only() {
        let (mut frontier, mut stored) = (Frontier::default(), Vec::new());
        for size in 1..=20_u64 {
            stored.push(frontier.push(&(size - 1).to_string()));
            let root = Some(defined_root(0..size));
            assert_eq!(Some(frontier.root()), root);
            let hash_of = |range| {
                let parts = complete_subtrees(range).into_iter();
                let parts = parts.map(|part| stored[part.last as usize][part.height as usize]);
                root_of(&parts.collect::<Vec<_>>())
            };
            for index in 0..size {
                let hashes: Vec<_> =
                    inclusion_proof(index, size).into_iter().map(hash_of).collect();
                for place in 0..=size {
                    let found = root_by_inclusion(&index.to_string(), place, size, &hashes);
                    assert_eq!(found == root, place == index, "{index} at {place} of {size}");
                }
            }
        }
    }
}
