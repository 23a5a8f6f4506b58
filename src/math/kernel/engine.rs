//! The choice between the reference resolver and each instruction set of the kernel.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use fearless_simd::{Level as Vectors, dispatch};

use super::plan::Plan;
use super::wave::{self, Buffers};
use crate::game::fair::Nonce;
use crate::game::round::Resolver;
use crate::input::text::excerpt;
use crate::math::tally::Tally;

/// A way to resolve rounds that this CPU has. All give the same tallies.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Engine {
    name: &'static str,
    vectors: Option<Vectors>,
}

impl Engine {
    pub const REFERENCE: Self = Self { name: "reference", vectors: None };

    /// Fastest first.
    pub fn available() -> Vec<Self> {
        let best = Vectors::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let tuned = [
            ("avx512", best.as_avx512().map(Vectors::Avx512)),
            ("avx2", best.as_avx2().map(Vectors::Avx2)),
            ("sse4", best.as_sse4_2().map(Vectors::Sse4_2)),
            ("sse2", best.as_sse2().map(Vectors::Sse2)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let tuned = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
        let tuned = tuned.into_iter().filter(|(_, vectors)| vectors.is_some());
        tuned.map(|(name, vectors)| Self { name, vectors }).chain([Self::REFERENCE]).collect()
    }

    pub fn fastest() -> Self {
        Self::available()[0]
    }

    pub fn name(self) -> &'static str {
        self.name
    }
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let available = Self::available();
        let named = |engine: &&Self| name == "auto" || engine.name.eq_ignore_ascii_case(name);
        available.iter().find(named).copied().ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|engine| engine.name).collect();
            format!("this CPU has no engine `{}`; choose auto, {}", excerpt(name), names.join(", "))
        })
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// One thread's working memory, which any simulator may use.
#[derive(Default)]
pub(crate) struct Scratch(Option<Buffers>);

/// Plays one level's rounds into tallies.
pub(crate) struct LevelSimulator<'a> {
    resolver: Resolver<'a>,
    engine: Engine,
    plan: Option<Plan>,
}

impl<'a> LevelSimulator<'a> {
    /// A board beyond the kernel's reach gets the reference resolver, whatever was asked for.
    pub fn new(resolver: Resolver<'a>, asked: Engine) -> Self {
        let plan = asked.vectors.and_then(|_| Plan::new(resolver.rules, resolver.level));
        Self { resolver, engine: if plan.is_some() { asked } else { Engine::REFERENCE }, plan }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn empty_tally(&self) -> Tally {
        Tally::new(self.resolver.rules, self.resolver.level)
    }

    /// Every number in `nonces` must be a valid nonce.
    pub fn play(&self, nonces: Range<u64>, scratch: &mut Scratch, tally: &mut Tally) {
        if let (Some(vectors), Some(plan)) = (self.engine.vectors, &self.plan) {
            if self.resolver.level.moves().is_some() {
                return dispatch!(vectors, simd => super::swapper::play(simd, &self.resolver, nonces, tally));
            }
            let buffers = scratch.0.get_or_insert_with(Buffers::new);
            dispatch!(vectors, simd => wave::play(simd, &self.resolver, plan, nonces, buffers, tally));
        } else {
            for nonce in nonces.flat_map(Nonce::new) {
                tally.add_round(
                    self.resolver.rules,
                    self.resolver.level,
                    &self.resolver.round(nonce),
                );
            }
        }
    }
}
