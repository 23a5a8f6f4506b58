//! The choice between the reference resolver and each instruction set of the kernel.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use fearless_simd::{Level as Vectors, dispatch};

use super::plan::Plan;
use super::rounds::{Buffers, Rounds};
use super::swap;
use crate::game::fair::Nonce;
use crate::game::round::Resolver;
use crate::game::rules::{ColumnWeights, GemSource};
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

    /// `None` for the reference resolver.
    pub(super) fn vectors(self) -> Option<Vectors> {
        self.vectors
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

/// One thread's working memory, which any simulator may use. It is allocated on first use.
#[derive(Default)]
pub(crate) struct Scratch(Option<Buffers>);

impl Scratch {
    pub(super) fn buffers(&mut self) -> &mut Buffers {
        self.0.get_or_insert_default()
    }
}

/// Plays one level's rounds into tallies.
pub(crate) struct LevelSimulator<'a> {
    resolver: Resolver<'a>,
    engine: Engine,
    method: Method<'a>,
    fallback: Option<String>,
}

enum Method<'a> {
    Reference,
    Swaps(Vectors, &'a ColumnWeights),
    Spins { paid: Box<Plan>, free: Option<Box<Plan>> },
}

impl<'a> Method<'a> {
    /// The error says which rule keeps the level or its feature from the kernel.
    fn tuned(resolver: &Resolver<'a>, vectors: Vectors) -> Result<Self, String> {
        let (rules, level) = (resolver.rules, resolver.level);
        if let (Some(_), GemSource::Weights(weights)) = (level.moves(), level.source()) {
            let cause = "it has moves, on a board beyond 8×8 or with more than 16 gems";
            return swap::can_play(level)
                .then_some(Self::Swaps(vectors, weights))
                .ok_or(cause.into());
        }
        let plan = |level, subject: &str| {
            Plan::new(rules, level, vectors)
                .map(Box::new)
                .map_err(|rule| format!("{subject} has {rule}"))
        };
        let paid = plan(level, "it")?;
        let free =
            rules.feature_of(level).map(|feature| plan(feature, "its feature")).transpose()?;
        Ok(Self::Spins { paid, free })
    }
}

impl<'a> LevelSimulator<'a> {
    /// A level beyond the kernel's reach gets the reference resolver, whatever was asked for.
    pub fn new(resolver: Resolver<'a>, asked: Engine) -> Self {
        match asked.vectors.map(|vectors| Method::tuned(&resolver, vectors)).transpose() {
            Ok(Some(method)) => Self { resolver, engine: asked, method, fallback: None },
            other => Self {
                resolver,
                engine: Engine::REFERENCE,
                method: Method::Reference,
                fallback: other.err(),
            },
        }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Why the reference resolver plays the level, if a faster engine was asked for.
    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_deref()
    }

    pub fn empty_tally(&self) -> Tally {
        Tally::new(self.resolver.rules, self.resolver.level)
    }

    /// Every number in `nonces` must be a valid nonce.
    pub fn play(&self, nonces: Range<u64>, scratch: &mut Scratch, tally: &mut Tally) {
        let resolver = &self.resolver;
        match &self.method {
            Method::Reference => {
                for nonce in nonces.flat_map(Nonce::new) {
                    tally.add_round(resolver.rules, resolver.level, &resolver.round(nonce));
                }
            }
            Method::Swaps(vectors, weights) => {
                dispatch!(*vectors, simd => swap::play(simd, resolver, weights, nonces, tally));
            }
            Method::Spins { paid, free } => {
                let (free, buffers) = (free.as_deref(), scratch.buffers());
                Rounds { resolver, paid, free, buffers, tally }.play(nonces);
            }
        }
    }
}
