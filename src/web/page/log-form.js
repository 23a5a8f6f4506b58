// Opens a log, and verifies it against the copies that the player gives. No field is ever filled from the log.

import { looksLikeLog, readLog } from '../replay/log.js';
import { Problem, asProblem } from '../replay/problem.js';
import { Timeline } from '../replay/timeline.js';
import { readingReceipts } from '../verify/receipts.js';
import { Seeds } from '../verify/seeds.js';
import { typedClientSeed, typedHex, typedKeys, typedRulesHash } from '../verify/typed.js';
import { verifying } from '../verify/verify.js';
import { byId, field, fill } from './dom.js';
import { showFieldProblem, readField, focusFirstProblem } from './fields.js';
import { findingsOf } from './findings.js';
import { inSlices } from './slices.js';

/** @param {Blob} file */
async function bytesOf(file) {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Problem('fileUnreadable');
  }
}

/** @param {File} file */
async function holdsReceipts(file) {
  const start = await bytesOf(file.slice(0, 4));
  return !looksLikeLog(start) && !/\.gfr$/i.test(file.name) && (/\.jsonl?$/i.test(file.name) || start[0] === '{'.charCodeAt(0));
}

/** Windows PowerShell redirects output as UTF-16. @param {Uint8Array} bytes */
const textOf = (bytes) => new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);

export class LogForm {
  /** @type {Uint8Array | null} */
  #bytes = null;
  /** @type {import('../replay/log.js').Log | null} */
  #log = null;
  /** @type {File | null} */
  #receipts = null;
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
    this.#onPick('log-file', (files) => (files.length === 1 ? this.#openFile(files[0]) : this.take(files)));
    this.#onPick('receipts-file', ([file]) => this.#useReceipts(file));
    byId('forget-receipts').addEventListener('click', () => this.#useReceipts(null));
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

  /** Takes a log, a file of receipts, or one of each. @param {File[]} files */
  async take(files) {
    this.verdict.clear();
    try {
      const kinds = await Promise.all(files.map(holdsReceipts));
      if (new Set(kinds).size < files.length) throw new Problem('tooManyFiles');
      const [log, receipts] = [false, true].map((kind) => files[kinds.indexOf(kind)]);
      if (receipts) this.#useReceipts(receipts);
      if (log) await this.#openFile(log);
    } catch (error) {
      showFieldProblem('log-file', asProblem(error));
    }
  }

  /** @param {File | null} file */
  #useReceipts(file) {
    this.#receipts = file;
    fill(byId('receipts-name'), file?.name);
    byId('forget-receipts').hidden = !file;
    document.body.classList.add('started');
    if (file) byId('more-copies').setAttribute('open', '');
    void this.verify();
  }

  /** Lets go of the log, so that something else can take the stage. */
  close() {
    this.#opening.abort();
    this.#opening = new AbortController();
    [this.#bytes, this.#log] = [null, null];
    this.verdict.clear();
    this.viewer.load(null);
    showFieldProblem('log-file', null);
    fill(byId('log-name'));
    byId('open-progress').hidden = true;
  }

  /** @param {File} file */
  async #openFile(file) {
    this.close();
    const { signal } = this.#opening;
    try {
      const bytes = await bytesOf(file);
      if (!signal.aborted) await this.open(bytes, file.name);
    } catch (error) {
      showFieldProblem('log-file', asProblem(error));
    }
  }

  /** @param {Uint8Array} bytes @param {string} name @param {number} [nonce] the round to show first */
  async open(bytes, name, nonce) {
    this.close();
    this.#bytes = bytes;
    fill(byId('log-name'), name);
    byId('copies').hidden = false;
    try {
      this.#log = readLog(bytes);
    } catch (error) {
      // Nothing of a damaged log is shown, and the verdict says why.
      asProblem(error);
    }
    await Promise.all([this.#log && this.#replay(this.#log, nonce), this.verify()]);
  }

  /** @param {import('../replay/log.js').Log} log @param {number} [nonce] */
  async #replay(log, nonce = log.firstNonce) {
    const timeline = new Timeline(log);
    const bar = /** @type {HTMLProgressElement} */ (byId('open-progress'));
    this.viewer.load({ source: timeline, seeds: this.#seeds(null), commitment: log.commitment });
    const scanned = await inSlices(timeline.scanning(), this.#opening.signal, (share) => {
      bar.hidden = false;
      bar.value = share;
    });
    if (!scanned) return;
    bar.hidden = true;
    this.viewer.list.load(timeline);
    this.viewer.playback.open(Math.min(nonce - log.firstNonce, timeline.count - 1));
  }

  /** @param {string | null} provenSeed one that the player gave */
  #seeds(provenSeed) {
    const serverSeed = this.#log?.serverSeed ?? provenSeed;
    return this.#log && serverSeed ? new Seeds(serverSeed, this.#log.clientSeed) : null;
  }

  /** @param {import('../replay/problem.js').Place} place */
  #showPlace(place) {
    if (this.#log) this.viewer.showPlace(place.nonce - this.#log.firstNonce, place);
  }

  /** @param {File} file @param {AbortSignal} signal */
  async #readReceipts(file, signal) {
    try {
      return (await inSlices(readingReceipts(textOf(await bytesOf(file))), signal, () => {})) ?? undefined;
    } catch (error) {
      const problem = asProblem(error);
      if (!signal.aborted) showFieldProblem('receipts-file', problem);
      return undefined;
    }
  }

  async verify() {
    const bytes = this.#bytes;
    showFieldProblem('receipts-file', null);
    if (!bytes) return;
    const signal = this.verdict.begin();
    const copies = {
      commitment: readField('commitment', typedHex),
      rulesHash: readField('rules', typedRulesHash),
      clientSeed: readField('client-seed', typedClientSeed),
      serverSeed: readField('server-seed', typedHex),
      publicKeys: readField('public-key', typedKeys),
      receipts: this.#receipts ? await this.#readReceipts(this.#receipts, signal) : undefined,
    };
    if (signal.aborted) return;
    // A copy that cannot be read must not pass for one that was not given.
    if (focusFirstProblem(byId('copies'))) return this.verdict.clear();

    const report = await inSlices(verifying(bytes, copies), signal, (share) => this.verdict.progress(share));
    if (!report) return;
    this.verdict.show(() => findingsOf(report), (place) => this.#showPlace(place));
    this.viewer.setSeeds(this.#seeds(report.verdict === 'failed' ? null : report.serverSeed));
  }
}
