// Run from the repository's root, so that it covers the source as well as the tests.

import js from '@eslint/js';
import globals from 'globals';

/** src/web/bundle.rs reads only these forms of import and export. */
const BUNDLER_LIMITS = [
  'ImportDefaultSpecifier',
  'ImportNamespaceSpecifier',
  'ImportExpression',
  'ExportDefaultDeclaration',
  'ExportAllDeclaration',
  'ExportNamedDeclaration[declaration=null]',
  'ExportNamedDeclaration > VariableDeclaration[kind!="const"]',
  'ExportNamedDeclaration > VariableDeclaration[declarations.length>1]',
].map((selector) => ({ selector, message: 'Use `import { a } from` and `export` before one declaration.' }));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'max-lines': ['error', 400],
    },
  },
  {
    files: ['src/web/**'],
    languageOptions: { globals: { atob: 'readonly', crypto: 'readonly', TextDecoder: 'readonly', TextEncoder: 'readonly' } },
    rules: {
      'no-restricted-syntax': ['error', ...BUNDLER_LIMITS],
      'object-curly-newline': ['error', { ImportDeclaration: 'never' }],
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property, message: 'Names from a log must stay text.' })),
        { object: 'Math', property: 'random', message: 'Every gem comes from the log or the seeds.' },
      ],
    },
  },
  { files: ['src/web/practice/**'], languageOptions: { globals: globals['shared-node-browser'] } },
  { files: ['src/web/page/**', 'gomoku/page/**'], languageOptions: { globals: globals.browser } },
  { files: ['tests/web/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
