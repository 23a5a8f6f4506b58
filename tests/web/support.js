// What the tests share: the binary, the sample logs, scratch files and a seeded generator.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { readingRecords } from '../../src/web/verify/records.js';
import { finish } from '../../src/web/verify/verify.js';

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const sample = (file) => inRepository(`replays/${file}`);
export const sampleBytes = (file) => new Uint8Array(readFileSync(sample(file)));
export const jsonLines = (text) => text.split('\n').filter(Boolean).map((line) => JSON.parse(line));
export const SAMPLES = jsonLines(readFileSync(sample('index.jsonl'), 'utf8'));
export const flagsOf = (file) => SAMPLES.find((entry) => entry.file === file).flags;

const scratchDirectory = mkdtempSync(join(tmpdir(), 'gemfall-web-'));
process.on('exit', () => rmSync(scratchDirectory, { recursive: true }));

/** A path that goes away with the process, written to if contents are given. */
export function scratch(name, contents) {
  const path = join(scratchDirectory, name);
  if (contents !== undefined) writeFileSync(path, contents);
  return path;
}

export const BINARY = process.env.GEMFALL ?? inRepository('target/debug/gemfall');

/** Runs the binary, and returns what it printed. */
export function gemfall(args, exitCodes = [0]) {
  const env = { ...process.env, GEMFALL_LEDGER: scratch('ledger.db') };
  const run = spawnSync(BINARY, args.map(String), { encoding: 'utf8', env, maxBuffer: 2 ** 30 });
  if (run.error) throw new Error(`cannot run ${BINARY}; run \`cargo build\` first`, { cause: run.error });
  if (!exitCodes.includes(run.status)) throw new Error(`gemfall ${args.join(' ')} exited ${run.status}: ${run.stderr}`);
  return run.stdout;
}

export const recordsIn = (text) => finish(readingRecords(text));

/** The player's copies that an entry of the samples' index gives. */
export function copiesFrom(flags) {
  return {
    commitment: flags.commitment,
    rulesHash: flags.rules,
    clientSeed: flags['client-seed'],
    serverSeed: flags['server-seed'],
    publicKeys: flags['public-key'] && [flags['public-key']],
    blind: Boolean(flags.blind),
    ...(flags.receipts && recordsIn(readFileSync(sample(flags.receipts), 'utf8'))),
  };
}

/** The part of a report that every verifier must agree on. */
export const outcome = (report) => ({ verdict: report.verdict, place: report.problem?.place ?? null });

/** A repeatable source of choices. */
export function seeded(label) {
  let counter = 0;
  const bytes = () => createHash('sha256').update(`${label}:${counter++}`).digest();
  const between = (min, max) => min + (bytes().readUInt32LE() % (max - min + 1));
  return {
    between,
    hex: () => bytes().toString('hex'),
    pick: (list) => list[between(0, list.length - 1)],
    oneIn: (n) => between(1, n) === 1,
  };
}
