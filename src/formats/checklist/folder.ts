import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';

export const DOCUMENTS = [
  'spec.md',
  'requirements.md',
  'bugfix.md',
  'proposal.md',
  'plan.md',
  'design.md',
  'research.md',
  'data-model.md',
  'quickstart.md',
];

/** These names are also used for source code, so each counts only beside the document that it belongs to. */
const FOLDERS = { contracts: 'spec.md', checklists: 'spec.md', specs: 'proposal.md' };

/** What the list's folder tells: the documents beside the list, and the feature's name. */
export function readFolder(file: string): { documents: string[]; name?: string } {
  const folder = dirname(resolve(file));
  const entries = existsSync(folder) ? readdirSync(folder).filter((entry) => entry !== basename(file)) : [];
  const named = (name: string) => entries.filter((entry) => entry.toLowerCase() === name).sort();
  const files = DOCUMENTS.flatMap(named);
  if (entries.includes('.git')) return { documents: files };

  const folders = Object.entries(FOLDERS).flatMap(([name, owner]) => (named(owner).length > 0 ? named(name) : []));
  const documents = [...files, ...folders];
  return basename(file).toLowerCase() === 'tasks.md' ? { documents, name: basename(folder) } : { documents };
}
