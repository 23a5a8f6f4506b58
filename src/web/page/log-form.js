// Opens a log, and verifies it against the copies that the player gives. Only the player changes a field.

import { looksLikeLog, readLog } from '../replay/log.js';
import { Problem, asProblem } from '../replay/problem.js';
import { Timeline } from '../replay/timeline.js';
import { readingRecords } from '../verify/records.js';
import { Seeds } from '../verify/seeds.js';
import { typedClientSeed, typedHex, typedKeys, typedRulesHash } from '../verify/typed.js';
import { checkLog } from './check-log.js';
import { byId, field, fill } from './dom.js';
import { focusFirstProblem, readField, showFieldProblem } from './fields.js';
import { findingsOf } from './findings.js';
import { inSlices } from './slices.js';

/** @typedef {import('../verify/copies.js').Copies} Copies */

/** @param {Blob} file */
async function bytesOf(file) {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Problem('fileUnreadable');
  }
}

/** Windows PowerShell redirects output as UTF-16. @param {Uint8Array} bytes */
const textOf = (bytes) => new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);

/** @param {File} file */
async function holdsCopies(file) {
  const start = await bytesOf(file.slice(0, 8));
  return !looksLikeLog(start) && !/\.gfr$/i.test(file.name) && (/\.jsonl?$/i.test(file.name) || /^\s*[{[]/.test(textOf(start)));
}

/**
 * The value in a field, or else the file's. As with the command, the two must not disagree.
 * @param {string} id @param {(text: string) => string} parse @param {string | undefined} inFile
 */
function typedOr(id, parse, inFile) {
  const typed = readField(id, parse);
  if (typed !== undefined && inFile !== undefined && typed !== inFile) showFieldProblem(id, new Problem('copiesDisagree'));
  return typed ?? inFile;
}

/** @param {Copies} file @returns {Copies} */
function givenCopies(file) {
  const [typedOnes, [inFile]] = [readField('public-key', typedKeys), file.publicKeys ?? []];
  if (inFile && typedOnes && !typedOnes.includes(inFile)) showFieldProblem('public-key', new Problem('copiesDisagree'));
  return {
    ...file,
    commitment: typedOr('commitment', typedHex, file.commitment),
    rulesHash: typedOr('rules', typedRulesHash, file.rulesHash),
    clientSeed: typedOr('client-seed', typedClientSeed, file.clientSeed),
    serverSeed: typedOr('server-seed', typedHex, file.serverSeed),
    publicKeys: file.publicKeys ?? typedOnes,
    blind: field('must-be-blind').checked || file.blind,
  };
}

export class LogForm {
  /** @type {Uint8Array | null} */
  #bytes = null;
  /** @type {import('../replay/log.js').Log | null} */
  #log = null;
  /** What the player's file holds. @type {Copies | null} */
  #file = null;
  /** One that the player gave, once it is known to be the committed one. @type {string | null} */
  #givenSeed = null;
  #opening = new AbortController();

  /** @param {import('./viewer.js').Viewer} viewer @param {import('./verdict.js').VerdictPanel} verdict */
  constructor(viewer, verdict) {
    this.viewer = viewer;
    this.verdict = verdict;
    byId('copies').addEventListener('submit', (event) => {
      event.preventDefault();
      if (!this.#bytes) showFieldProblem('log-file', new Problem('noLog'));
      void this.verify();
    });
    byId('copies').addEventListener('input', ({ target }) => {
      verdict.clear();
      if (target instanceof HTMLElement) showFieldProblem(target.id, null);
    });
    this.#onPick('log-file', (files) => this.take(files));
    this.#onPick('receipts-file', async ([file]) => (await this.#takeCopies(file, 'receipts-file')) && this.verify());
    byId('clear-copies').addEventListener('click', () => {
      /** @type {HTMLFormElement} */ (byId('copies')).reset();
      this.#setFile(null);
      void this.verify();
    });
    byId('forget-receipts').addEventListener('click', () => {
      this.#setFile(null);
      void this.verify();
    });
  }

  /** @param {string} id @param {(files: File[]) => void} action */
  #onPick(id, action) {
    field(id).addEventListener('change', () => {
      const files = [...(field(id).files ?? [])];
      // Otherwise a newer copy of the same file would not count as a change.
      field(id).value = '';
      if (files.length > 0) action(files);
    });
  }

  /** Takes a log, a file of copies or receipts, or one of each. @param {File[]} files */
  async take(files) {
    this.verdict.clear();
    showFieldProblem('log-file', null);
    try {
      const kinds = await Promise.all(files.map(holdsCopies));
      if (new Set(kinds).size < files.length) throw new Problem('tooManyFiles');
      const [log, copies] = [false, true].map((kind) => files[kinds.indexOf(kind)]);
      if (log && !(await this.#loadFile(log))) return;
      if (!copies || (await this.#takeCopies(copies, 'log-file'))) await this.verify();
    } catch (error) {
      showFieldProblem('log-file', asProblem(error));
    }
  }

  /**
   * A file that cannot be read is refused at once, and leaves nothing behind but its message.
   * @param {File} file @param {string} fieldId where the message goes
   */
  async #takeCopies(file, fieldId) {
    this.#setFile(null);
    const signal = this.verdict.begin();
    try {
      const copies = await inSlices(readingRecords(textOf(await bytesOf(file))), signal, () => {});
      if (!copies) return false;
      this.#setFile(copies, file.name);
      byId('copies').hidden = false;
      document.body.classList.add('started');
      return true;
    } catch (error) {
      showFieldProblem(fieldId, asProblem(error));
      return false;
    } finally {
      if (!signal.aborted) this.verdict.clear();
    }
  }

  /** @param {Copies | null} copies @param {string} [name] */
  #setFile(copies, name) {
    this.#file = copies;
    fill(byId('receipts-name'), name);
    byId('forget-receipts').hidden = !copies;
    showFieldProblem('receipts-file', null);
  }

  /** Lets go of the log, so that something else can take the stage. */
  close() {
    this.#opening.abort();
    this.#opening = new AbortController();
    [this.#bytes, this.#log, this.#givenSeed] = [null, null, null];
    this.verdict.clear();
    this.viewer.load(null);
    for (const id of ['log-file', 'receipts-file']) showFieldProblem(id, null);
    fill(byId('log-name'));
    byId('open-progress').hidden = true;
  }

  /** @param {File} file @returns {Promise<boolean>} false if something else took the stage first */
  async #loadFile(file) {
    this.close();
    const { signal } = this.#opening;
    const bytes = await bytesOf(file);
    if (signal.aborted) return false;
    this.load(bytes, file.name);
    return true;
  }

  /** Starts to list a log's rounds. @param {Uint8Array} bytes @param {string} name @param {number} [nonce] the round to show first */
  load(bytes, name, nonce) {
    this.close();
    this.#bytes = bytes;
    fill(byId('log-name'), name);
    byId('copies').hidden = false;
    try {
      this.#log = readLog(bytes);
    } catch (error) {
      // Nothing of a damaged log is shown, and the verdict says why.
      asProblem(error);
      return;
    }
    void this.#replay(this.#log, nonce);
  }

  /** @param {import('../replay/log.js').Log} log @param {number} [nonce] */
  async #replay(log, nonce = log.firstNonce) {
    const timeline = new Timeline(log);
    const bar = /** @type {HTMLProgressElement} */ (byId('open-progress'));
    /** @param {number} shown */
    const seedsOf = (shown) => {
      const serverSeed = log.serverSeed ?? this.#givenSeed;
      return serverSeed ? new Seeds(serverSeed, log.records[shown - log.firstNonce].link ?? log.clientSeed) : null;
    };
    this.viewer.load({ source: timeline, seedsOf, anchor: log });
    const scanned = await inSlices(timeline.scanning(), this.#opening.signal, (share) => {
      bar.hidden = false;
      bar.value = share;
    });
    if (!scanned) return;
    bar.hidden = true;
    this.viewer.list.load(timeline);
    this.viewer.playback.open(Math.min(nonce - log.firstNonce, timeline.count - 1));
  }

  /** @param {import('../replay/problem.js').Place} place @param {Problem} problem */
  #showPlace(place, problem) {
    if (this.#log) this.viewer.showPlace(place.nonce - this.#log.firstNonce, problem);
  }

  async verify() {
    const bytes = this.#bytes;
    showFieldProblem('receipts-file', null);
    if (!bytes) return;
    const copies = givenCopies(this.#file ?? {});
    // A copy that cannot be read must not pass for one that was not given.
    if (focusFirstProblem(byId('copies'))) return this.verdict.clear();

    const report = await checkLog(bytes, copies, this.#log?.seal?.publicKey, this.verdict.begin(), (share) => this.verdict.progress(share));
    if (!report) return;
    this.verdict.show(() => findingsOf(report), { onShowPlace: (place, problem) => this.#showPlace(place, problem) });
    this.#givenSeed = 'serverSeed' in report ? report.serverSeed : null;
    this.viewer.updateWorking();
  }
}
