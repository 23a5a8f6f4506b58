// The games on offer: the list to choose from, and each one's limits.

import { Problem } from '../replay/problem.js';
import { byId, field, fill, html, setText } from './dom.js';
import { gameAbout, gameTitle, say } from './language.js';

export class GamePicker {
  /** @type {import('../practice/api.js').Game[]} */
  #games = [];

  /** @param {import('../practice/client.js').PracticeClient} client */
  constructor(client) {
    this.client = client;
  }

  /** @param {string} rulesHash */
  find(rulesHash) {
    return this.#games.find((game) => game.rules_hash === rulesHash);
  }

  get chosen() {
    return this.find(field('game').value);
  }

  /** @param {import('../practice/api.js').Game[] | null} [games] without them, the server is asked */
  async refresh(games) {
    const offered = games ?? (await this.client.api.practiceGames());
    if (!offered) throw new Problem('noPractice');
    const { rules } = this.client.current ?? {};
    const wanted = this.chosen ?? (rules && { name: rules.name, rules_hash: rules.hash });
    this.#games = offered.filter((game) => !game.isEarlier || this.client.predecessor(game.rules_hash));
    fill(byId('game'), ...this.#games.map((game) => html('option', { value: game.rules_hash })));
    const same = wanted && (this.find(wanted.rules_hash) ?? this.#games.find(({ name }) => name === wanted.name));
    if (same) field('game').value = same.rules_hash;
    this.draw();
  }

  draw() {
    this.#games.forEach(({ name, isEarlier }, i) => {
      const [option, title] = [byId('game').children[i], isEarlier ? say('earlierRules', { name: gameTitle(name) }) : gameTitle(name)];
      if (option.textContent !== title) fill(option, title);
    });
    setText('game-about', gameAbout(this.chosen?.name ?? ''));
  }
}
