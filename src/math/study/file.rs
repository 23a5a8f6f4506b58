//! The tally file: one line of JSON with a study's integer counts, then a line with its SHA-256.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Game, LevelRun, Mark, Study};
use crate::game::fair::ClientSeed;
use crate::game::rules::Rules;
use crate::input::limits::{MAX_NONCE, MAX_TALLY_FILE_BYTES, MAX_TALLY_ROUNDS};
use crate::math::run::Seeds;
use crate::math::tally::{Moments, Share, Tally};
use crate::proof::receipt::Digest;

const START: &str = "{\"gemfall_tally\":";
const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum TallyFileError {
    #[error("it is not a tally file; `gemfall simulate --tally` writes those")]
    NotATally,
    #[error("it has a format version that this gemfall does not read; upgrade gemfall")]
    Version,
    #[error("it is damaged: {0}; copy it again, or simulate its rounds again")]
    Damaged(&'static str),
}

#[derive(Serialize, Deserialize)]
struct StudyForm {
    gemfall_tally: u32,
    server_seed: String,
    client_seed: ClientSeed,
    policy: crate::game::round::Policy,
    first_nonce: u64,
    games: Vec<GameForm>,
}

#[derive(Serialize, Deserialize)]
struct GameForm {
    source: String,
    rules: String,
    levels: Vec<LevelForm>,
}

/// The entries that are not 0, each as its index, count and pay.
type Sparse = Vec<(usize, u64, u128)>;

#[derive(Serialize, Deserialize)]
struct LevelForm {
    level: u8,
    rounds: u64,
    steps: u64,
    moves: u64,
    drills: u64,
    moments: Moments,
    best: Option<(u64, u64)>,
    ended_by_max_win: u64,
    ended_by_max_steps: u64,
    groups: Sparse,
    shapes: Sparse,
    depths: Sparse,
    cascades: Vec<(usize, u64)>,
    by_drills: Sparse,
    buckets: Sparse,
    /// The least pay of each bin of the histogram, and its count.
    pays: Vec<(u64, u64)>,
    trail: Vec<Mark>,
}

impl Study {
    pub fn to_file(&self) -> String {
        let games = self.games.iter().map(|game| GameForm {
            source: game.source.clone(),
            rules: game.rules.canonical().into(),
            levels: game.runs.iter().map(LevelForm::new).collect(),
        });
        let form = StudyForm {
            gemfall_tally: VERSION,
            server_seed: self.seeds.server.expose().into(),
            client_seed: self.seeds.client.clone(),
            policy: self.seeds.policy,
            first_nonce: self.first_nonce,
            games: games.collect(),
        };
        let json =
            serde_json::to_string(&form).expect("the form has only text keys and whole numbers");
        format!("{json}\n\"{}\"\n", Digest::of(&json))
    }

    pub fn from_file(bytes: &[u8]) -> Result<Self, TallyFileError> {
        use TallyFileError::{Damaged, NotATally, Version};
        let text = str::from_utf8(bytes).map_err(|_| NotATally)?.trim_start_matches('\u{feff}');
        let version = text.strip_prefix(START).ok_or(NotATally)?.split(',').next();
        if version
            .and_then(|version| version.parse().ok())
            .is_some_and(|version: u32| version != VERSION)
        {
            return Err(Version);
        }
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let (json, checksum) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        if bytes.len() > MAX_TALLY_FILE_BYTES
            || checksum != format!("\"{}\"", Digest::of(json))
            || lines.next().is_some()
        {
            return Err(Damaged("its checksum does not match"));
        }
        let form: StudyForm = serde_json::from_str(json)
            .map_err(|_| Damaged("a field is missing or out of range"))?;
        let server =
            form.server_seed.parse().map_err(|_| Damaged("its server seed is not valid"))?;
        if !(1..=crate::input::limits::MAX_STUDY_LEVELS)
            .contains(&form.games.iter().map(|game| game.levels.len().max(1)).sum())
        {
            return Err(Damaged("it has no level, or too many"));
        }
        let games = form
            .games
            .into_iter()
            .map(|game| game.read(form.first_nonce).ok_or(Damaged("its counts do not add up")));
        let games = games.collect::<Result<_, _>>()?;
        Ok(Self {
            seeds: Seeds { server, client: form.client_seed, policy: form.policy },
            first_nonce: form.first_nonce,
            games,
        })
    }
}

impl GameForm {
    fn read(self, first_nonce: u64) -> Option<Game> {
        let rules = Rules::parse(&self.rules).ok()?;
        let is_sound = !self.levels.is_empty()
            && self.levels.is_sorted_by(|a, b| a.level < b.level)
            && !self.source.contains(char::is_control);
        let runs = self
            .levels
            .into_iter()
            .map(|form| form.read(&rules, first_nonce))
            .collect::<Option<_>>()?;
        is_sound.then_some(Game { source: self.source, rules, runs })
    }
}

fn sparse(shares: &[Share]) -> Sparse {
    let seen = shares.iter().enumerate().filter(|(_, share)| share.count > 0);
    seen.map(|(index, share)| (index, share.count, share.pay)).collect()
}

impl LevelForm {
    fn new(LevelRun { level, tally, trail }: &LevelRun) -> Self {
        let bins = tally.pays.iter_recorded();
        Self {
            level: *level,
            rounds: tally.rounds,
            steps: tally.steps,
            moves: tally.moves,
            drills: tally.drills,
            moments: tally.moments,
            best: tally.best.map(|(pay, Reverse(nonce))| (pay, nonce)),
            ended_by_max_win: tally.ended_by_max_win,
            ended_by_max_steps: tally.ended_by_max_steps,
            groups: sparse(&tally.groups),
            shapes: sparse(&tally.shapes),
            depths: sparse(&tally.depths),
            cascades: tally
                .cascades
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, count)| count > 0)
                .collect(),
            by_drills: sparse(&tally.by_drills),
            buckets: sparse(&tally.buckets),
            pays: bins
                .map(|bin| {
                    (tally.pays.lowest_equivalent(bin.value_iterated_to()), bin.count_at_value())
                })
                .collect(),
            trail: trail.clone(),
        }
    }

    /// Holds every count to what its rounds allow, so that no later sum can overflow.
    fn read(self, rules: &Rules, first_nonce: u64) -> Option<LevelRun> {
        let level = rules.level(self.level).ok()?;
        let (rounds, cap) = (self.rounds, rules.max_pay().0);
        let nonces_exist =
            (1..=MAX_TALLY_ROUNDS).contains(&rounds) && first_nonce <= MAX_NONCE - (rounds - 1);
        let most_groups = nonces_exist
            .then(|| rounds * (rules.max_steps() * level.grid().cell_count()) as u64)?;
        let most_pay = u128::from(rounds) * u128::from(cap);
        let fill = |shares: &mut [Share], sparse: Sparse| {
            for (index, count, pay) in sparse {
                *shares.get_mut(index).filter(|_| count <= most_groups && pay < 1 << 100)? =
                    Share { count, pay };
            }
            Some(shares.iter().fold((0, 0), |(count, pay), share| {
                (count + u128::from(share.count), pay + share.pay)
            }))
        };

        let mut tally = Tally::new(rules, level);
        let all_rounds = (u128::from(rounds), self.moments.pay);
        let all_groups = fill(&mut tally.groups, self.groups)?;
        let Moments { pay, pay_squared, first, first_squared, first_times_pay } = self.moments;
        let moments_fit =
            |pay: u128, squared: u128| pay <= most_pay && squared <= most_pay * u128::from(cap);
        let is_sound = fill(&mut tally.depths, self.depths)? == all_groups
            && [(0, 0), all_groups].contains(&fill(&mut tally.shapes, self.shapes)?)
            && fill(&mut tally.by_drills, self.by_drills)? == all_rounds
            && fill(&mut tally.buckets, self.buckets)? == all_rounds
            && self.cascades.iter().map(|&(_, count)| u128::from(count)).sum::<u128>()
                == all_rounds.0
            && self.pays.iter().map(|&(_, count)| u128::from(count)).sum::<u128>() == all_rounds.0
            && self.steps.max(self.drills).max(self.moves) <= most_groups
            && self.ended_by_max_win.max(self.ended_by_max_steps) <= rounds
            && moments_fit(pay, pay_squared)
            && first <= pay
            && first_squared.max(first_times_pay) <= pay_squared
            && 2 * first_times_pay <= pay_squared + first_squared
            && self.best.is_some_and(|(best, nonce)| {
                best <= cap && (first_nonce..first_nonce + rounds).contains(&nonce)
            })
            && self.trail.iter().all(|mark| {
                (1..=rounds).contains(&mark.rounds) && moments_fit(mark.pay, mark.pay_squared)
            });
        is_sound.then_some(())?;
        for (index, count) in self.cascades {
            *tally.cascades.get_mut(index)? += count;
        }
        for (pay, count) in self.pays {
            tally.pays.record_n(Some(pay).filter(|&pay| pay <= cap)?, count).ok()?;
        }
        (tally.rounds, tally.steps, tally.drills, tally.moments) =
            (rounds, self.steps, self.drills, self.moments);
        (tally.ended_by_max_win, tally.ended_by_max_steps) =
            (self.ended_by_max_win, self.ended_by_max_steps);
        tally.moves = self.moves;
        tally.best = self.best.map(|(pay, nonce)| (pay, Reverse(nonce)));
        Some(LevelRun { level: self.level, tally, trail: self.trail })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::kernel::Engine;
    use crate::math::run::Watch;
    use crate::testing::{games, seeded};

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn a_tally_reads_back_whole_and_an_edited_count_never_panics(rules in games(8), place in 0..10_000_usize) {
            let games = vec![Game::new("x".into(), rules, [1].into_iter())];
            let mut study = Study { seeds: Seeds::default(), first_nonce: 5, games };
            study.play_to(&[100], Engine::fastest(), &Watch::default());
            let file = study.to_file();
            prop_assert!(Study::from_file(file.as_bytes()).unwrap().games[0].runs[0].tally == study.games[0].runs[0].tally);

            let json = file.lines().next().unwrap();
            let digits: Vec<_> = json.match_indices(char::is_numeric).filter(|&(at, _)| Some(at) > json.find("\"rounds\"")).collect();
            let (before, after) = json.split_at(digits[place % digits.len()].0);
            for inserted in ["1", "18446744073709"] {
                let edited = format!("{before}{inserted}{after}");
                prop_assert!(Study::from_file(file.replace(json, &edited).as_bytes()).is_err());
                if let Ok(read) = Study::from_file(format!("{edited}\n\"{}\"", Digest::of(&edited)).as_bytes()) {
                    prop_assert_eq!(read.figures().results.len(), 1);
                }
            }
        }
    }
}
