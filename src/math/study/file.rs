//! The tally file: one line of JSON with a study's integer counts, then a line with its SHA-256.

use serde::{Deserialize, Serialize};

use super::level_form::LevelForm;
use super::{Game, Study};
use crate::game::fair::ClientSeed;
use crate::game::rules::{NotCanonical, Rules};
use crate::input::limits::MAX_TALLY_FILE_BYTES;
use crate::math::run::Seeds;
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
    /// As text, so that it reads back exactly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    precision: Option<String>,
}

impl Study {
    pub fn to_file(&self) -> String {
        let games = self.games.iter().map(|game| GameForm {
            source: game.source.clone(),
            rules: game.rules.canonical().into(),
            levels: game.runs.iter().map(LevelForm::new).collect(),
            precision: game.precision.map(|margin| margin.to_string()),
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
        let games = form.games.into_iter().map(|game| game.read(form.first_nonce));
        let games = games.collect::<Result<_, _>>()?;
        Ok(Self {
            seeds: Seeds { server, client: form.client_seed, policy: form.policy },
            first_nonce: form.first_nonce,
            games,
        })
    }
}

impl GameForm {
    fn read(self, first_nonce: u64) -> Result<Game, TallyFileError> {
        let damaged = TallyFileError::Damaged("its counts do not add up");
        let rules = Rules::from_canonical(self.rules.as_bytes()).map_err(|cause| match cause {
            NotCanonical::Later => TallyFileError::Version,
            NotCanonical::Invalid => TallyFileError::Damaged("its rules are not valid"),
        })?;
        let is_sound = !self.levels.is_empty()
            && self.levels.is_sorted_by(|a, b| a.level < b.level)
            && !self.source.contains(char::is_control);
        let runs = self.levels.into_iter().map(|form| form.read(&rules, first_nonce));
        let runs = runs.collect::<Option<_>>().filter(|_| is_sound).ok_or(damaged)?;
        Ok(Game {
            precision: self.precision.and_then(|margin| margin.parse().ok()),
            source: self.source,
            rules,
            runs,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::kernel::Engine;
    use crate::math::run::RunControl;
    use crate::testing::{feature_games, games, seeded};

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn a_tally_reads_back_whole_and_an_edited_count_never_panics(rules in prop_oneof![games(8).boxed(), feature_games(5).boxed()], place in 0..10_000_usize) {
            let games = vec![Game::new("x".into(), rules, [1].into_iter())];
            let mut study = Study { seeds: Seeds::default(), first_nonce: 5, games };
            study.play_to(&[40], Engine::fastest(), &RunControl::default());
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
