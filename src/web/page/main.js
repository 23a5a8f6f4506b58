// Starts the page, and connects its panels.

import { byId, fill } from './dom.js';
import { showFieldProblem } from './fields.js';
import { CUTS, gemSymbols } from './gem-art.js';
import { applyLanguage, switchLanguage } from './language.js';
import { LogForm } from './log-form.js';
import { gemIcon, gemStyles } from './gem-styles.js';
import { offerPractice } from './practice-panel.js';
import { playFromSeeds } from './seeds-form.js';
import { VerdictPanel } from './verdict.js';
import { Viewer } from './viewer.js';

byId('symbols').append(...gemSymbols());
const plainGems = CUTS.slice(0, 9).map((name) => ({ name: `${name} cut`, role: null }));
fill(byId('showcase'), ...gemStyles({ gems: plainGems }).map(gemIcon));

const viewer = new Viewer();
const verdict = new VerdictPanel();
const logForm = new LogForm(viewer, verdict);

function clearStage() {
  logForm.close();
  byId('copies').hidden = true;
}

for (const form of [byId('copies'), byId('seeds')]) {
  form.addEventListener('input', ({ target }) => {
    verdict.clear();
    if (target instanceof HTMLElement) showFieldProblem(target.id, null);
  });
}
byId('seeds').addEventListener('submit', (event) => {
  event.preventDefault();
  playFromSeeds(viewer, verdict, clearStage);
});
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
if (embedded.textContent) {
  const binary = atob(embedded.textContent);
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  void logForm.open(bytes, '', embedded.dataset.nonce ? Number(embedded.dataset.nonce) : undefined);
} else {
  void offerPractice({ viewer, verdict, clearStage });
}
