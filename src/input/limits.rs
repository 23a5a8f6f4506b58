//! Every limit on rules, seeds, stakes and files. `docs/spec.md` states them for other implementers.

/// The largest rules, matrix or CSV file.
pub const MAX_TEXT_FILE_BYTES: usize = 1 << 20;
/// The most entries in a list of a rules file.
pub const MAX_LIST_ENTRIES: usize = 256;
/// The longest name of a game or a gem.
pub const MAX_NAME_BYTES: usize = 64;
/// The most digits of a number, when it is written out without an exponent.
pub const MAX_NUMBER_DIGITS: usize = 30;
/// The most levels of a game, and the most features.
pub const MAX_LEVELS: usize = 16;
/// The most kinds of gem on a level.
pub const MAX_GEM_KINDS: usize = 64;
/// The shortest side of a board.
pub const MIN_SIDE_CELLS: usize = 2;
/// The longest side of a board.
pub const MAX_SIDE_CELLS: usize = 16;
/// The largest sum of a column's weights, once they are reduced.
pub const MAX_WEIGHT_SUM: u32 = 1_000_000;
/// The largest `pays_per`.
pub const MAX_PAYS_PER: u64 = 1_000_000;
/// The largest listed pay, and the largest and default cap on a round's pay.
pub const MAX_PAY_HUNDREDTHS: u64 = 100_000_000;
/// The cap on a spin's steps where the rules set none.
pub const DEFAULT_MAX_STEPS: usize = 256;
/// The largest `max_steps`.
pub const MAX_STEPS: usize = 1024;
/// The largest cascade multiplier.
pub const MAX_MULTIPLIER: u32 = 1000;
/// The most bricks of all levels together.
pub const MAX_TOTAL_BRICKS: u32 = 10_000;
/// The longest client seed.
pub const MAX_CLIENT_SEED_BYTES: usize = 256;
/// The last nonce: the largest whole number that every JSON reader holds exactly.
pub const MAX_NONCE: u64 = (1 << 53) - 1;
/// The largest stake.
pub const MAX_STAKE_MINOR_UNITS: u64 = 1_000_000_000;
/// The longest packed round in a log. Only millions of effects' choices could make a longer one.
pub const MAX_PACKED_ROUND_BYTES: usize = 1 << 24;
/// The most receipts that one verification holds a log to.
pub const MAX_RECEIPTS: usize = 250_000;
/// The longest stretch of a file of receipts that holds none.
pub const MAX_RECEIPT_GAP_BYTES: usize = 4 << 20;
/// The most rounds of one level in a simulation, at which no count can overflow.
pub const MAX_TALLY_ROUNDS: u64 = 1 << 45;
/// The most levels, over all its games, in one simulation.
pub const MAX_STUDY_LEVELS: usize = 256;
/// The largest tally file.
pub const MAX_TALLY_FILE_BYTES: usize = 32 << 20;
/// The most configs in a sweep.
pub const MAX_SWEEP_CONFIGS: usize = 2000;
/// The most moves of a round.
pub const MAX_MOVES: u32 = 100;
/// The cap on a round's free spins where the rules set none.
pub const DEFAULT_MAX_SPINS: usize = 250;
/// The largest `max_spins`, and the most spins that a scatter wins at once.
pub const MAX_SPINS: usize = 1000;
/// A round with this many groups, changes and landings plays no further free spin, which bounds its size.
pub const MAX_ROUND_RECORDS: usize = 32_768;
/// The most that a group's pay counts as. It is far above any cap, and keeps a round's sum within 64 bits.
pub const MAX_GROUP_PAY_HUNDREDTHS: u64 = 100_000_000_000_000;
/// The largest cost of a round.
pub const MAX_COST_HUNDREDTHS: u64 = 1_000_000;
/// The largest value of a cell.
pub const MAX_CELL_MULTIPLIER: u32 = 10_000;
/// The largest factor of a gem, and that a multiplier gem draws.
pub const MAX_FACTOR: u32 = 10_000;
/// The largest `max_group_factor`.
pub const MAX_GROUP_FACTOR: u32 = 1_000_000;
/// The most effects of a level.
pub const MAX_EFFECTS: usize = 32;
/// The largest `meter` of an effect.
pub const MAX_METER: u32 = 1_000_000;
/// The most side reels of a level.
pub const MAX_SIDE_REELS: usize = 2;
/// The most reel sets of a level.
pub const MAX_REEL_SETS: usize = 16;
/// The most stops of a strip.
pub const MAX_STRIP_STOPS: usize = 4096;
/// The most faults of a rules file that are listed, which bounds the work on a file that is all faults.
pub const MAX_FAULTS: usize = 100;
/// The most rounds that one link of a blind session stands for, in a log or in a request.
pub const MAX_RUN_ROUNDS: usize = 4096;
/// The most rounds of a chain that the command makes for a player.
pub const MAX_CHAIN_ROUNDS: u32 = 10_000_000;
/// The largest workbook.
pub const MAX_WORKBOOK_BYTES: usize = 16 << 20;
/// The most that a workbook may unpack to.
pub const MAX_UNPACKED_WORKBOOK_BYTES: u64 = 64 << 20;
