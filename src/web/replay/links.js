// The player's hash chain in a blind session. Link 0 is the client seed, and round n is drawn with link n + 1 (spec 10.1).

import { hashText } from './sha256.js';

/** @param {string} link */
export const linkBefore = (link) => hashText(`gemfall/1/link:${link}`);

/**
 * A link and those before it, earliest first.
 * @param {string} last @param {number} count how many links come before it
 */
export function linksUpTo(last, count) {
  const links = [last];
  while (links.length <= count) links.push(linkBefore(links[links.length - 1]));
  return links.reverse();
}
