// Starts the page, and connects its panels.

import { fromBase64 } from '../replay/bytes.js';
import { byId, fill } from './dom.js';
import { CUTS, gemSymbols } from './gem-art.js';
import { applyLanguage, switchLanguage } from './language.js';
import { LogForm } from './log-form.js';
import { gemIcon, gemStyles } from './gem-styles.js';
import { offerPractice } from './practice-start.js';
import { SeedsForm } from './seeds-form.js';
import { VerdictPanel } from './verdict.js';
import { Viewer } from './viewer.js';

byId('symbols').append(...gemSymbols());
const plainGems = CUTS.slice(0, 9).map((name) => ({ name: `${name} cut`, role: null }));
fill(byId('showcase'), ...gemStyles({ gems: plainGems.map((gem, i) => ({ ...gem, base: i + 1, factor: 1 })) }).map(gemIcon));

const viewer = new Viewer();
const verdict = new VerdictPanel();
const logForm = new LogForm(viewer, verdict);

function clearStage() {
  logForm.close();
  byId('copies').hidden = true;
}

new SeedsForm(viewer, verdict, clearStage);
byId('language').addEventListener('click', switchLanguage);

addEventListener('dragover', (event) => {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  document.body.classList.add('dragging');
});
addEventListener('dragleave', () => document.body.classList.remove('dragging'));
addEventListener('drop', (event) => {
  document.body.classList.remove('dragging');
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  void logForm.take([...event.dataTransfer.files]);
});

applyLanguage();

const embedded = byId('log');
const bytes = fromBase64(embedded.textContent ?? '');
if (bytes?.length) {
  logForm.load(bytes, '', embedded.dataset.nonce ? Number(embedded.dataset.nonce) : undefined);
  void logForm.verify();
} else {
  void offerPractice({ viewer, verdict, clearStage });
}
